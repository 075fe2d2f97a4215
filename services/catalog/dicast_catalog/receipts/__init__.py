"""Request ids: a change is made once however often it is sent, and its sender can find out whether it was."""
