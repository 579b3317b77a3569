package migrations

import "io/fs"

// Source returns the migrations' SQL files. Each name starts with the file's version.
func Source() fs.FS { return files }
