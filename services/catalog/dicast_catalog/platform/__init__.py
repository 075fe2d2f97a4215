"""What all of the catalog stands on: the database, rates, paging, the record of actions and events."""
