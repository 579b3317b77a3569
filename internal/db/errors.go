package db

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/platform/periodic"
)

// SQLSTATE codes.
const (
	readOnlyTransaction = "25006"
	undefinedTable      = "42P01"
	undefinedColumn     = "42703"
	tooManyConnections  = "53300"
	notInRequiredState  = "55000"
	lockNotAvailable    = "55P03"
	internalError       = "XX000"
)

const (
	// busyPatience is how long a caller waits for a connection that the server or its pooler refuses.
	busyPatience  = 2 * time.Second
	busyPause     = 40 * time.Millisecond
	maxCauseBytes = 1000
)

func sqlState(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

// inClass reports whether an error's SQLSTATE starts with one of the given pairs of characters.
func inClass(err error, classes ...string) bool {
	code := sqlState(err)
	return len(code) > 2 && slices.Contains(classes, code[:2])
}

// isBusy reports a new connection that was refused for lack of room. Supabase's pooler says so with XX000.
func isBusy(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	noRoom := sqlState(err) == tooManyConnections || sqlState(err) == internalError
	return connecting && noRoom
}

// WhileBusy calls try again, for a short while, as long as it fails because no new connection
// is allowed. One of the pool's own connections is soon free. try must be safe to repeat.
func WhileBusy(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(busyPatience)
	for {
		err := try()
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		if interrupted := periodic.Sleep(ctx, rand.N(2*busyPause)); interrupted != nil {
			return err
		}
	}
}

// IsUnavailable reports whether err says that PostgreSQL cannot be reached or is
// not serving just now, as opposed to refusing what was asked.
func IsUnavailable(err error) bool {
	if sqlState(err) != "" {
		// Connection, read-only or timed-out transaction, rollback, resources, operator intervention, I/O.
		return inClass(err, "08", "25", "40", "53", "57", "58") || sqlState(err) == internalError
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	cutOff := network || errors.Is(err, io.ErrUnexpectedEOF)
	neverSent := connecting || pgconn.SafeToRetry(err)
	return cutOff || neverSent
}

// IsOutage is IsUnavailable, and also reports a schema that a newer Pawl has migrated
// under this one. In both cases nothing is wrong with the request, and it will work later or elsewhere.
func IsOutage(err error) bool {
	return IsUnavailable(err) || slices.Contains([]string{notInRequiredState, undefinedTable, undefinedColumn}, sqlState(err))
}

// A Verdict says what is to blame for a failed transaction.
type Verdict int

// The verdicts.
const (
	// Outage means that any transaction would have failed. Wait, and try the same again.
	Outage Verdict = iota
	// Obstacle means that something outside Pawl is in the way of certain rows, such as
	// an application's lock or trigger. Go on with the others, and try these again later.
	Obstacle
	// Fault means that the data is unfit, or trips a bug in Pawl. Trying again will not help.
	Fault
)

// A FaultError reports unfit data that was found before it reached the database.
type FaultError string

func (f FaultError) Error() string { return string(f) }

// A sharedError comes from a statement that the application's triggers and constraints take part in.
type sharedError struct{ error }

func (e sharedError) Unwrap() error { return e.error }

// Judge returns the verdict on an error and, unless it is an outage, the cause in words.
// Whatever it does not recognise is an outage, because waiting loses nothing.
func Judge(err error) (_ Verdict, cause string) {
	_, unfit := errors.AsType[FaultError](err)
	_, panicked := errors.AsType[*periodic.PanicError](err)
	if panicked || unfit {
		return Fault, Text(err.Error(), maxCauseBytes)
	}
	pgErr, refused := errors.AsType[*pgconn.PgError](err)
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if !refused || connecting {
		return Outage, ""
	}
	_, shared := errors.AsType[sharedError](err)
	raised := pgErr.Routine == "exec_stmt_raise"
	// An application's trigger can raise any SQLSTATE, or name a table that is gone. Neither is an outage.
	failedInTrigger := pgErr.Where != "" && !IsUnavailable(err)
	byApplication := shared && (raised || failedInTrigger)
	if IsOutage(err) && !byApplication {
		return Outage, ""
	}
	cause = Text(fmt.Sprintf("the database refused it: %s (SQLSTATE %s)", pgErr.Message, pgErr.Code), maxCauseBytes)
	switch {
	case shared, raised:
		return Obstacle, cause
	case inClass(err, "22", "23", "54"): // Data exception, integrity violation, program limit exceeded.
		return Fault, cause
	case inClass(err, "26", "3D", "3F", "42") && pgErr.Where == "":
		// One of Pawl's own statements, outside any trigger, lacks an object or a privilege.
		return Outage, ""
	}
	return Obstacle, cause
}
