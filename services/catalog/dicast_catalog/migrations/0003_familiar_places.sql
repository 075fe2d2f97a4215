-- Hashes of the devices and addresses from which the account has signed in, the latest first.
ALTER TABLE users ADD familiar_places text[] NOT NULL DEFAULT '{}';

-- Disabling an account ends its tokens and its sign-in code, so enabling it must not bring these back.
DELETE FROM tokens USING users WHERE users.id = user_id AND disabled AND NOT configured;
UPDATE users SET code_hash = NULL WHERE disabled;
