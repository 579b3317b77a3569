package console

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/schema"
)

const erasurePatience = 30 * time.Second

func (c *Console) eraseForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Erase a user",
		Back:  pageOf(values.Get("user")),
		Help:  "Removes what Pawl holds about the person. Their id, their access and the amounts that they paid stay, and nothing in Stripe is deleted.",
	}, nil
}

func (c *Console) planErasure(ctx context.Context, values url.Values) (plan, error) {
	user := values.Get("user")
	if err := schema.CheckID(user); err != nil {
		return plan{}, fmt.Errorf("the user %w", err)
	}
	run := func(ctx context.Context, _ string) (string, error) {
		progress, err := erasure.Erase(ctx, c.queries, user, erasurePatience)
		if err != nil || progress.Done {
			return "", err
		}
		return "it will be carried out, but " + progress.Obstacle, nil
	}
	return plan{
		Actions: erasure.Actions(user),
		Steps: []string{
			"Their names and emails, the payloads of their events, their notices and the notes about them are removed.",
			"So are their usage counts, their work days and their places in other users' teams.",
		},
		Warnings: []string{"This cannot be undone, even by restoring a backup."},
		run:      run,
	}, erasure.RefuseIfBilled(ctx, c.queries, user)
}
