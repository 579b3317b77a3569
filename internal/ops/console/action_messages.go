package console

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

// This file has the actions of `pawl dead-letters` and `pawl notices`.

func (c *Console) retryForm(_ context.Context, values url.Values) (form, error) {
	f := form{Title: "Retry", Back: pageURL("/dead-letters"), Help: "Applies the events again, the oldest first. One that fails again stays."}
	if user := values.Get("user"); user != "" { // It was started from their page.
		f.Back = pageOf(user)
	}
	return f, nil
}

func (c *Console) discardForm(context.Context, url.Values) (form, error) {
	return form{Title: "Discard", Back: pageURL("/dead-letters"), Help: "Deletes the events without applying them."}, nil
}

// planLetters describes those of the named letters that still exist, and returns their ids in order.
func (c *Console) planLetters(ctx context.Context, verb string, values url.Values) (p plan, ids []int64, err error) {
	if len(values["id"]) > pageSize {
		return p, nil, fmt.Errorf("name at most %d dead letters", pageSize)
	}
	named := make([]int64, len(values["id"]))
	for i, text := range values["id"] {
		if named[i], err = letterID(text); err != nil {
			return p, nil, err
		}
	}
	letters, err := c.queries.ListDeadLetterKeys(ctx, named)
	if err != nil {
		return p, nil, err
	}
	if len(letters) == 0 {
		return p, nil, deadletter.ErrUnknown
	}
	for _, l := range letters {
		ids, p.Steps = append(ids, l.ID), append(p.Steps, fmt.Sprintf("#%d, the event %s, last failed with: %s", l.ID, l.EventID, l.Cause))
	}
	p.Actions, err = audit.DeadLetters(ctx, c.queries, verb, ids...)
	return p, ids, err
}

func (c *Console) planRetry(ctx context.Context, values url.Values) (plan, error) {
	p, ids, err := c.planLetters(ctx, "Retry", values)
	p.run = func(ctx context.Context, _ string) (string, error) {
		var dead int
		var last schema.Receipt
		for _, id := range ids {
			receipt, err := c.config.Retrier.Retry(ctx, id)
			switch {
			case errors.Is(err, deadletter.ErrUnknown) && len(ids) > 1: // An earlier one was the same event.
			case err != nil:
				return "", fmt.Errorf("retry %d: %w", id, err)
			case receipt.Outcome == schema.OutcomeDead:
				dead++
			}
			last = receipt
		}
		result := fmt.Sprintf("%d retried, and %d still dead", len(ids), dead)
		if len(ids) == 1 {
			result = deadletter.Describe(last)
		}
		if dead > 0 {
			return "", errors.New(result)
		}
		return result, nil
	}
	return p, err
}

func (c *Console) planDiscard(ctx context.Context, values url.Values) (plan, error) {
	p, ids, err := c.planLetters(ctx, "Discard", values)
	p.Warnings = []string{"This cannot be undone. Whatever the event says will not count."}
	p.run = func(ctx context.Context, _ string) (string, error) {
		_, err := c.queries.DeleteDeadLetters(ctx, ids)
		return "", err
	}
	return p, err
}

func (c *Console) resendForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Resend a notice", Back: pageOf(values.Get("user")),
		Help: "Sends it now to each of the application's URLs that has not taken it or, if all have, to all of them again.",
	}, nil
}

func (c *Console) planResend(ctx context.Context, values url.Values) (p plan, err error) {
	ids := []string{values.Get("id")}
	copies, err := c.queries.ListNoticeCopies(ctx, ids)
	if err != nil {
		return p, err
	}
	if len(copies) == 0 {
		return p, errors.New("there is no such notice; it may have expired")
	}
	for _, at := range copies {
		p.Steps = append(p.Steps, fmt.Sprintf("At %s it is now: %s.", at.URL, words(at.State)))
	}
	slices.Sort(p.Steps)
	p.run = func(ctx context.Context, _ string) (string, error) {
		queued, err := notices.Resend(ctx, c.config.Pool, ids)
		return fmt.Sprint("deliveries queued: ", queued), err
	}
	p.Actions, err = audit.Notices(ctx, c.queries, "Resend", ids...)
	return p, err
}
