"""The web pages, rendered on the server from what the public API says.

A GET returns a page, or a part of one for a script to insert. A POST comes from static/app.js and returns JSON: an
error as REST has it, or any of `message` to show, `location` to go to and `html` to insert.
"""
