-- DuckDB's dialect. Every value is a hash of the row's number, so the data is always the same.
CREATE MACRO draw(i, salt) AS (hash(i * 64 + salt) >> 11) / 9007199254740992.0;
CREATE MACRO pick(i, salt, n) AS floor(draw(i, salt) * n)::BIGINT;
-- Small numbers are far more likely than large ones.
CREATE MACRO skewed(i, salt, n) AS floor(pow(draw(i, salt), 4) * n)::BIGINT;
CREATE MACRO scattered(n, salt) AS (hash(n * 64 + salt) >> 2)::BIGINT;
CREATE MACRO word(n) AS
    ['river', 'stone', 'maple', 'lantern', 'harbour', 'violet', 'copper', 'meadow', 'falcon', 'timber', 'saffron',
     'glacier', 'orchard', 'compass', 'velvet', 'ember', 'willow', 'quartz', 'thistle', 'marble', 'juniper',
     'anchor', 'cobalt', 'heron', 'bramble', 'summit', 'linen', 'pebble', 'cedar', 'tundra', 'walnut'][1 + n % 31];
