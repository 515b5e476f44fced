-- A ledger of format 1, whose third body has been purged. Every later version must open and verify it.
PRAGMA application_id = 1433626700;
PRAGMA user_version = 1;
CREATE TABLE entries (
	seq       INTEGER PRIMARY KEY,
	time      INTEGER NOT NULL,
	seat      TEXT NOT NULL,
	run       TEXT NOT NULL,
	call      TEXT NOT NULL,
	actor     TEXT NOT NULL,
	kind      TEXT NOT NULL,
	body_hash TEXT NOT NULL,
	hash      TEXT NOT NULL
);
CREATE TABLE bodies (seq INTEGER PRIMARY KEY, salt TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE head (seq INTEGER NOT NULL, hash TEXT NOT NULL);
CREATE INDEX entries_by_seat ON entries (seat);
CREATE INDEX entries_by_run ON entries (run);
CREATE INDEX entries_by_call ON entries (call, seat);
INSERT INTO entries VALUES (1, 1798187131123456796, 's1', '', '', 'uid:1000', 'seat',
	'5ec04fc904717841c860c0a864259cbc9ec4ac3773e97152caff8e8f836301ad',
	'707ab21c6931f1fc3468ffc7ee3799c5c5e0e3fdceeeba9ffd996ceb05289f96');
INSERT INTO bodies VALUES (1, 'ABCDEFGHIJKLMNOPQRSTUVWXY2', '{"event":"new","seat":"a"}');
INSERT INTO entries VALUES (2, 1798187132123456803, 's1', 'r1', 'c1', 'uid:1000', 'intent',
	'6f996764d987143248bae30c33eb12ca36fe992b2cbd95616f0a36bfe605c629',
	'739dba2783b9ad7297361b29f6097b92bb9e4c71faeb9521986395edf9c659e8');
INSERT INTO bodies VALUES (2, 'ABCDEFGHIJKLMNOPQRSTUVWXY3', '{"tool":"sh","seat":"a","args":{"command":"echo é"}}');
INSERT INTO entries VALUES (3, 1798187133123456810, 's1', 'r1', 'c1', 'uid:1000', 'result',
	'c98e24a8616d4fac6ca5c1c1a23b7cdd1a458434a0d29631a6c187b142f8b62b',
	'64adbcf49602c641d56b29a3db0faef6062174656e91f43ead85102c39755f0f');
INSERT INTO entries VALUES (4, 1798187134123456817, 's1', 'r1', 'c2', 'uid:1000', 'intent',
	'2ab03c5b838eb354ff2b3eda675f37ca441f5a61a2fb5753f316a87a5da56b0e',
	'a5bed53d890e3631325b1f23ac6b2d87f5054984739a43607855fcf655674098');
INSERT INTO bodies VALUES (4, 'ABCDEFGHIJKLMNOPQRSTUVWXY5', '{"tool":"see","seat":"a","args":{}}');
INSERT INTO head VALUES (4, 'a5bed53d890e3631325b1f23ac6b2d87f5054984739a43607855fcf655674098');
