-- Format version 1 of run.sqlite.

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL                     -- JSON
);

-- A unit of work and of counting: one picture, one tile of a slide, or one file of outlines.
CREATE TABLE fields (
    key INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    position INTEGER NOT NULL,              -- the order in which fields are counted
    path TEXT NOT NULL,
    sample TEXT NOT NULL,
    stamp TEXT NOT NULL,                    -- the file's size and time: a quick test for change
    digest TEXT NOT NULL,                   -- SHA-256 of the file
    reading TEXT NOT NULL,                  -- JSON: the options that it was read with
    tile TEXT,                              -- JSON: the part of a slide that was read
    width INTEGER,                          -- NULL unless it is a picture
    height INTEGER,
    pixel_size REAL,
    pixel_aspect REAL NOT NULL DEFAULT 1,
    pixel_size_origin TEXT,
    calibration REAL,                       -- a pixel size set by a person; outranks all others
    note TEXT,
    withdrawn INTEGER NOT NULL DEFAULT 0    -- no longer an input; kept for its decisions
);
CREATE INDEX fields_by_position ON fields (position);
CREATE INDEX fields_by_path ON fields (path);

CREATE TABLE skips (
    field INTEGER NOT NULL REFERENCES fields,
    name TEXT NOT NULL,
    cause TEXT NOT NULL
);
CREATE INDEX skips_by_field ON skips (field);

-- An object's outline never changes: redrawing deletes one object and adds another.
CREATE TABLE objects (
    key INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a stale page cannot hit a stranger
    id TEXT NOT NULL UNIQUE,
    field INTEGER NOT NULL REFERENCES fields,
    sample TEXT NOT NULL,
    by_person INTEGER NOT NULL DEFAULT 0,   -- outlined by a person
    flags TEXT NOT NULL,                    -- separated by spaces
    x_min REAL NOT NULL,                    -- the box around the outline
    y_min REAL NOT NULL,
    x_max REAL NOT NULL,
    y_max REAL NOT NULL,
    measurements TEXT NOT NULL,             -- JSON
    length REAL AS (json_extract(measurements, '$.length')) STORED,
    width REAL AS (json_extract(measurements, '$.width')) STORED,
    unit TEXT AS (json_extract(measurements, '$.unit')) STORED,
    striae_per_10um REAL AS (json_extract(measurements, '$.striae_per_10um')) STORED,
    source_label TEXT,                      -- a person's name for it, from the input file

    model TEXT,                             -- the model that made the suggestion
    machine_status TEXT NOT NULL DEFAULT 'unnamed',
    suggestion TEXT,
    probability REAL,
    identification TEXT,                    -- JSON: names, probabilities, novelty, references...

    -- A copy of the latest decision that has not been undone.
    decided_status TEXT,
    decided_label TEXT,
    form TEXT NOT NULL DEFAULT 'valve',
    revision INTEGER NOT NULL DEFAULT 0,    -- rises with every decision and undo

    reviewed INTEGER AS (decided_status IS NOT NULL),
    status TEXT AS (coalesce(decided_status, machine_status)),
    label TEXT AS (iif(decided_status IS NULL, source_label, decided_label))
);
CREATE INDEX objects_by_field ON objects (field);

-- The bulky part of each object, apart so that scanning objects stays quick.
CREATE TABLE specimens (
    object INTEGER PRIMARY KEY REFERENCES objects ON DELETE CASCADE,
    details TEXT NOT NULL,                  -- JSON: Specimen's keyword arguments
    outline BLOB NOT NULL,                  -- x, y as little-endian doubles
    crop BLOB                               -- PNG
);

-- Rows are only ever added, or marked as undone.
CREATE TABLE decisions (
    key INTEGER PRIMARY KEY,
    action INTEGER NOT NULL,                -- decisions made together are undone together
    object INTEGER NOT NULL REFERENCES objects,
    made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    status TEXT,                            -- NULL leaves the name to the machine
    label TEXT,
    form TEXT NOT NULL,
    suggestion TEXT,                        -- what the machine said at the time
    undone_at TEXT
);
CREATE INDEX decisions_by_object ON decisions (object);
CREATE INDEX decisions_by_action ON decisions (action);

-- What tables and counts are made from. Order by position, key.
CREATE VIEW live_objects AS
SELECT objects.*, fields.name AS source, fields.position
FROM fields JOIN objects ON objects.field = fields.key
WHERE NOT fields.withdrawn AND objects.status != 'deleted';
