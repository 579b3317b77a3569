package restore

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const chunkBytes = 1 << 20

// The transaction is never committed, so the table goes with the connection. It also pins a pooler's server connection.
const beginSpool = `
BEGIN;
SET LOCAL idle_in_transaction_session_timeout = 0;
CREATE TEMPORARY TABLE pawl_spool (number bigint PRIMARY KEY, chunk bytea NOT NULL)`

// FromPipe is Restore for a dump that can be read only once. A restore reads the tables in an order of its own,
// so the dump is kept in the database meanwhile: a container often has no folder to write to.
func FromPipe(ctx context.Context, pool *pgxpool.Pool, pipe io.Reader, apply bool) (Report, error) {
	pooled, err := pool.Acquire(ctx)
	if err != nil {
		return Report{}, err
	}
	// The restore needs a connection too, and the pool may have only one.
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	kept := &spool{ctx: ctx, conn: conn, number: -1}
	if err := kept.fill(pipe); err != nil {
		return Report{}, fmt.Errorf("keep the backup in a temporary table: %w", err)
	}
	return Restore(ctx, pool, kept, apply)
}

// A spool is a file in a temporary table. It serves one reader at a time.
type spool struct {
	ctx  context.Context
	conn *pgx.Conn
	size int64
	// chunk is the one that was read last, and number its place.
	chunk  []byte
	number int64
}

func (s *spool) fill(pipe io.Reader) error {
	if _, err := s.conn.Exec(s.ctx, beginSpool); err != nil {
		return err
	}
	chunk := make([]byte, chunkBytes)
	for {
		length, err := io.ReadFull(pipe, chunk)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if _, err := s.conn.Exec(s.ctx, "INSERT INTO pg_temp.pawl_spool VALUES ($1, $2)", s.size/chunkBytes, chunk[:length]); err != nil {
			return err
		}
		s.size += int64(length)
	}
}

// ReadAt implements io.ReaderAt.
func (s *spool) ReadAt(into []byte, offset int64) (read int, err error) {
	for read < len(into) {
		at := offset + int64(read)
		if at >= s.size {
			return read, io.EOF
		}
		if number := at / chunkBytes; number != s.number {
			if err := s.conn.QueryRow(s.ctx, "SELECT chunk FROM pg_temp.pawl_spool WHERE number = $1", number).Scan(&s.chunk); err != nil {
				return read, err
			}
			s.number = number
		}
		read += copy(into[read:], s.chunk[at%chunkBytes:])
	}
	return read, nil
}
