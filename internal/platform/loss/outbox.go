package loss

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// An Outbox keeps the losses that are noticed where the database is out of reach:
// in the ingress, or while PostgreSQL is down. It is safe for concurrent use.
type Outbox struct {
	// path, if not empty, is the file that carries them over a restart.
	path string

	mu sync.Mutex
	// waiting has at most one entry for each stream and kind.
	waiting []Loss
	unsaved bool
}

// OpenOutbox returns an Outbox with what an earlier process left in the file. With an empty path it has no file.
func OpenOutbox(path string) (*Outbox, error) {
	o := &Outbox{path: path}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return o, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &o.waiting)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; delete it, start again, and run `pawl catch-up`", path, err)
	}
	return o, nil
}

// Add takes a loss. It does no I/O, since anyone on the internet can cause a refused signature.
func (o *Outbox) Add(l Loss) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unsaved = true
	i := o.find(l)
	if i < 0 {
		o.waiting = append(o.waiting, l)
		return
	}
	known := &o.waiting[i]
	if l.Since.Before(known.Since) {
		known.Since = l.Since
	}
	known.Until, known.Occurrences, known.Detail = l.Until, known.Occurrences+l.Occurrences, l.Detail
}

func (o *Outbox) find(l Loss) int {
	return slices.IndexFunc(o.waiting, func(known Loss) bool { return known.Stream == l.Stream && known.Kind == l.Kind })
}

// Waiting returns the losses that have not been delivered.
func (o *Outbox) Waiting() []Loss {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.waiting)
}

// Save writes the waiting losses to the file.
func (o *Outbox) Save() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.unsaved || o.path == "" {
		return nil
	}
	text, err := json.Marshal(o.waiting)
	if err != nil {
		return err
	}
	file, err := os.Create(o.path + ".new")
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), o.path)
	}
	o.unsaved = err != nil
	return err
}

// Flush hands the waiting losses to deliver, and keeps those that it fails on. Only one Flush may run at a time.
func (o *Outbox) Flush(ctx context.Context, deliver func(context.Context, Loss) error) error {
	_ = o.Save() // A full disk must not keep a loss from the database. The next Save reports it.
	for _, l := range o.Waiting() {
		if err := deliver(ctx, l); err != nil {
			return err
		}
		o.mu.Lock()
		i := o.find(l)
		if o.waiting[i].Occurrences -= l.Occurrences; o.waiting[i].Occurrences == 0 {
			o.waiting = slices.Delete(o.waiting, i, i+1)
		}
		o.unsaved = true
		o.mu.Unlock()
	}
	return o.Save()
}
