package chaos

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/internal/testkit/receiver"
)

// killWhileNotifying demands that every change reaches the receiver, in its user's order, although Pawls die as they send.
func (t *trial) killWhileNotifying(ctx context.Context) error {
	app, err := receiver.Start()
	if err != nil {
		return err
	}
	defer app.Stop()
	flags := []string{"--notify-url", app.URL(), "--notify-secret", receiver.Secret}
	if err := t.restartPawls(ctx, flags...); err != nil {
		return err
	}
	first, err := t.lastChange(ctx)
	if err != nil {
		return err
	}

	// One dies at any moment, and the others carry on.
	t.linger(ctx, time.Second, 2*time.Second)
	victim := t.pawls[t.random.IntN(len(t.pawls))]
	victim.Kill()
	if err := victim.Restart(ctx, flags...); err != nil {
		return err
	}

	// Then all die while they wait for answers, so that those notices must come again.
	const enough = 20
	var unanswered atomic.Int64
	app.Answer(func(_ http.ResponseWriter, r *http.Request, _ receiver.Notice) {
		unanswered.Add(1)
		<-r.Context().Done()
	})
	if err := await(ctx, "notices to be under way", func(context.Context) error { return notYetUnless(unanswered.Load() >= enough) }); err != nil {
		return err
	}
	for _, pawl := range t.pawls {
		pawl.Kill()
	}
	app.Answer(nil)
	for _, pawl := range t.pawls {
		if err := pawl.Restart(ctx, flags...); err != nil {
			return err
		}
	}
	if err := t.resumes(ctx); err != nil {
		return err
	}

	last, err := t.lastChange(ctx)
	if err != nil {
		return err
	}
	if err := t.awaitTrue(ctx, "the notices to be delivered", `
		SELECT NOT EXISTS (SELECT FROM pawl.notices WHERE state <> 'delivered' AND stored_at <= (SELECT recorded_at FROM pawl.changes WHERE id = $1))`, last); err != nil {
		return err
	}
	audit, err := app.Audit(ctx, t.database.Pool, first, last)
	if err != nil {
		return err
	}
	if audit.Repeats < enough {
		return errors.New("notices that got no answer were not sent again")
	}
	// The other faults run without notices.
	if err := t.restartPawls(ctx, "--notify-url", "none"); err != nil {
		return err
	}
	return t.execute(ctx, "discard", t.rig.Command("notices", "discard", "--all", "--database-url", t.database.URL))
}

func (t *trial) lastChange(ctx context.Context) (id int64, err error) {
	err = t.database.QueryRow(ctx, "SELECT max(id) FROM pawl.changes").Scan(&id)
	return id, err
}
