package billing

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/store"
)

// causes are positions in a batch's events.
type causes []int

// A rowSet holds, by id, the rows of one kind that a batch has business with.
type rowSet[F any] map[string]*row[F]

// A row gathers edits until it is locked, and then holds the edited facts.
type row[F any] struct {
	id     string
	causes causes
	edits  []func(*F)
	// recheck marks a row that a repair or a recomputation has named. Nothing that is stored for it is trusted,
	// so all of its invoices are read, and its user and their workspace are checked even if it is right.
	recheck bool

	facts   *F
	encoded []byte
	changed bool
}

// touch includes a row in the batch. An empty id names no row.
func (s rowSet[F]) touch(id string, by causes) *row[F] {
	r := s[id]
	if r == nil {
		r = &row[F]{id: id}
		if id != "" {
			s[id] = r
		}
	}
	r.causes = append(r.causes, by...)
	return r
}

// edit runs fn on a row's facts once they are locked.
func (s rowSet[F]) edit(id string, by causes, fn func(*F)) {
	r := s.touch(id, by)
	r.edits = append(r.edits, fn)
}

// ids returns the ids in the order in which they must be locked.
func (s rowSet[F]) ids() []string { return slices.Sorted(maps.Keys(s)) }

// load applies a row's edits to its stored facts.
func (s rowSet[F]) load(id string, stored []byte) (*row[F], error) { return s[id], s[id].load(stored) }

func (r *row[F]) load(stored []byte) (err error) {
	if r.facts, err = store.Facts[F](r.id, stored); err != nil {
		return err
	}
	r.encoded = stored
	if len(r.edits) == 0 {
		return nil
	}
	for _, edit := range r.edits {
		edit(r.facts)
	}
	r.encoded, err = json.Marshal(r.facts, json.Deterministic(true))
	r.changed = !bytes.Equal(r.encoded, stored)
	return err
}

// lock inserts the rows that are missing, because FOR UPDATE cannot lock what is
// not there, and then locks all of them, in one round trip.
func lock[R any](ctx context.Context, ids []string,
	ensure func(context.Context, []string) error, forUpdate func(context.Context, []string) ([]R, error),
) ([]R, error) {
	if err := ensure(ctx, ids); err != nil {
		return nil, err
	}
	rows, err := forUpdate(ctx, ids)
	if err == nil && len(rows) != len(ids) {
		return nil, errors.New("a row was deleted while it was being locked")
	}
	return rows, err
}
