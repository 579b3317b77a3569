// Package receiver plays an application that takes Pawl's notices. It listens on loopback,
// and verifies each notice with the Standard Webhooks library.
package receiver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"
)

// Secret is the one that a Receiver verifies with.
const Secret = "whsec_cmVjZWl2ZXJzLW9ubHktaW4tdGVzdHMh"

// A Notice is one request with a good signature.
type Notice struct {
	ID, Type, User, Body string
	Header               http.Header
	At                   time.Time
}

// Get returns a part of the notice's data, by a gjson path.
func (n Notice) Get(path string) gjson.Result { return gjson.Get(n.Body, "data."+path) }

// A Receiver is safe for concurrent use.
type Receiver struct {
	address string
	server  *http.Server

	mu       sync.Mutex
	answer   func(http.ResponseWriter, *http.Request, Notice)
	notices  []Notice
	rejected error
}

// Start returns a Receiver that answers 200. Stop must follow.
func Start() (*Receiver, error) {
	r := &Receiver{address: "127.0.0.1:0"}
	return r, r.Restart()
}

// Restart has a stopped Receiver listen again, at the same address.
func (r *Receiver) Restart() error {
	listener, err := net.Listen("tcp", r.address)
	if err != nil {
		return err
	}
	r.address, r.server = listener.Addr().String(), &http.Server{Handler: r, ReadHeaderTimeout: time.Minute}
	go r.server.Serve(listener) //nolint:errcheck // It fails when it is stopped.
	return nil
}

// Stop closes the port and its connections.
func (r *Receiver) Stop() { _ = r.server.Close() }

// URL returns what to give to --notify-url.
func (r *Receiver) URL() string { return "http://" + r.address + "/notices" }

// Answer sets how requests are answered from now on. With nil, they get a 200.
func (r *Receiver) Answer(answer func(http.ResponseWriter, *http.Request, Notice)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil { // The sender has died.
		return
	}
	verifier, err := standardwebhooks.NewWebhook(Secret)
	if err == nil {
		err = verifier.Verify(body, request.Header)
	}
	fields := gjson.GetManyBytes(body, "type", "data.user_id")
	n := Notice{request.Header.Get(standardwebhooks.HeaderWebhookID), fields[0].Str, fields[1].Str, string(body), request.Header, time.Now()}

	r.mu.Lock()
	if r.rejected = cmp.Or(r.rejected, err); err == nil {
		r.notices = append(r.notices, n)
	}
	answer := r.answer
	r.mu.Unlock()
	if err != nil {
		w.WriteHeader(http.StatusUnauthorized)
	} else if answer != nil {
		answer(w, request, n)
	}
}

// Notices returns all that have arrived, in that order, whatever they were answered.
func (r *Receiver) Notices() []Notice {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.notices)
}

// View returns what an application that follows the manual has stored: for each user, the entitlement with
// the highest version. Like such an application, it takes no second look at an id that it has seen.
func (r *Receiver) View() map[string]gjson.Result {
	view := map[string]gjson.Result{}
	for _, n := range r.Distinct("entitlement.changed") {
		if n.Get("version").Float() > view[n.User].Get("version").Float() { // As JavaScript would compare them.
			view[n.User] = n.Get("after")
		}
	}
	return view
}

// Distinct returns the first arrival of each id, among the notices of one type.
func (r *Receiver) Distinct(noticeType string) (first []Notice) {
	seen := map[string]bool{}
	for _, n := range r.Notices() {
		if n.Type == noticeType && !seen[n.ID] {
			first = append(first, n)
		}
		seen[n.ID] = true
	}
	return first
}

// An Audit is what a Receiver got of a stretch of the change feed.
type Audit struct {
	// Delays holds, for each change, the time from just before its commit until it first arrived.
	Delays []time.Duration
	// Repeats counts the requests that brought a notice again.
	Repeats int
}

// Audit checks that every signature was good, that no user's changes arrived out of order or under two ids,
// and that each change whose id is above after and at most upTo has arrived.
func (r *Receiver) Audit(ctx context.Context, pool *pgxpool.Pool, after, upTo int64) (audit Audit, err error) {
	r.mu.Lock()
	err = r.rejected
	r.mu.Unlock()
	if err != nil {
		return audit, fmt.Errorf("a notice failed verification: %w", err)
	}
	type change struct {
		user    string
		version int64
	}
	first, newest := map[change]Notice{}, map[string]int64{}
	for _, n := range r.Notices() {
		if n.Type != "entitlement.changed" {
			continue
		}
		c := change{n.User, n.Get("version").Int()}
		earlier, repeated := first[c]
		switch {
		case c.version < newest[c.user]:
			return audit, fmt.Errorf("version %d of %s arrived after version %d", c.version, c.user, newest[c.user])
		case !repeated:
			first[c], newest[c.user] = n, c.version
		case earlier.ID != n.ID || earlier.Body != n.Body:
			return audit, fmt.Errorf("version %d of %s arrived again with another id or body", c.version, c.user)
		default:
			audit.Repeats++
		}
	}

	var c change
	var recordedAt time.Time
	rows, _ := pool.Query(ctx, "SELECT user_id, version, recorded_at FROM pawl.changes WHERE id > $1 AND id <= $2", after, upTo) // ForEachRow reports the error.
	_, err = pgx.ForEachRow(rows, []any{&c.user, &c.version, &recordedAt}, func() error {
		n, arrived := first[c]
		if !arrived {
			return fmt.Errorf("version %d of %s has not arrived", c.version, c.user)
		}
		audit.Delays = append(audit.Delays, n.At.Sub(recordedAt))
		return nil
	})
	if err == nil && len(audit.Delays) == 0 {
		err = errors.New("there was no change to tell of")
	}
	return audit, err
}
