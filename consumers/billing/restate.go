package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// Restate gives a new version, and so an entry in the change feed and a notice, to each user of whom the application
// may know an entitlement that the database has lost by going back. It goes on past a user who meets an obstacle.
func (w *Writer) Restate(ctx context.Context) error {
	restate := func(ctx context.Context, users []string) error {
		return w.transact(ctx, store.SourceRewind, func(b *batch) error {
			taken, err := b.tx.TakeRestatements(ctx, users)
			for _, r := range taken {
				b.touchUser(r.UserID, nil).toldVersion = r.ToldVersion
			}
			return err
		})
	}
	var obstacle error
	leaveOut := func(_ context.Context, user string, _ db.Verdict, cause string) error {
		obstacle = fmt.Errorf("the user %q is left, because %s", user, cause)
		return nil
	}
	for after := ""; ; {
		users, err := db.New(w.config.Pool).PageRestatements(ctx, after, pageSize)
		if err != nil {
			return fmt.Errorf("list the users to restate: %w", err)
		}
		if len(users) == 0 {
			return obstacle
		}
		if err := db.Isolate(ctx, w.config.Pool, users, restate, leaveOut); err != nil {
			return err
		}
		after = users[len(users)-1]
	}
}
