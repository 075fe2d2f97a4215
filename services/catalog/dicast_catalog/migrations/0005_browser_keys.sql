-- The key with which the pages encrypt the account's unsaved work in a browser.
ALTER TABLE users ADD browser_key uuid NOT NULL DEFAULT gen_random_uuid();
