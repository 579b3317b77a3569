package db

import (
	"errors"

	"github.com/jackc/pgx/v5/pgconn"
)

// IsLockTimeout reports whether a statement gave up waiting for another transaction's lock.
func IsLockTimeout(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == "55P03"
}
