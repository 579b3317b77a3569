package erasure

import (
	"context"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/platform/stream"
)

// A step removes one kind of thing, and can be taken twice. Its count may be nil.
type step struct {
	count  *int64
	remove func() (int64, error)
}

func uncounted(remove func() error) step {
	return step{remove: func() (int64, error) { return 0, remove() }}
}

// userSteps remove what the application and operators have stored under the user's id.
func (j *job) userSteps(ctx context.Context, t *traces) []step {
	return []step{
		{&j.removed.Checkouts, func() (int64, error) { return j.queries.EraseCheckoutSessions(ctx, j.user) }},
		{&j.removed.Usage, func() (int64, error) { return j.queries.EraseUsage(ctx, j.user) }},
		{&j.removed.Memberships, func() (int64, error) { return j.queries.EraseMemberships(ctx, j.user) }},
		{&j.removed.GrantNotes, func() (int64, error) { return j.forgetGrantNotes(ctx) }},
		{&j.removed.ActionNotes, func() (int64, error) { return j.queries.EraseActionNotes(ctx, j.user, t.subjects) }},
	}
}

// billingSteps remove what came from Stripe. The payloads go first, because an upgrade that reads them again
// would bring the contacts and the metadata back.
func (j *job) billingSteps(ctx context.Context, t *traces) []step {
	var tokens []string
	for _, subject := range t.subjects {
		if !contacts.IsUserTie(subject) {
			tokens = append(tokens, stream.Token(subject))
		}
	}
	return []step{
		{&j.removed.Payloads, func() (int64, error) { return j.queries.ErasePayloads(ctx, t.subjects) }},
		{&j.removed.DeadLetters, func() (int64, error) { return j.queries.DeleteDeadLetters(ctx, t.letters) }},
		{&j.removed.Contacts, func() (int64, error) { return j.queries.EraseContacts(ctx, t.subjects) }},
		uncounted(func() error { return j.Writer.Forget(ctx, t.subjects) }),
		uncounted(func() error { return j.writeLog(ctx, t.subjects) }),
		{&j.removed.StreamMessages, func() (int64, error) { return j.Stripe.Erase(ctx, j.stripeEnd, tokens) }},
	}
}

// historySteps remove the user's tasks, and what the application was told of them.
func (j *job) historySteps(ctx context.Context) []step {
	return []step{
		{&j.removed.StreamMessages, func() (int64, error) { return j.eraseTaskMessages(ctx) }},
		{&j.removed.WorkDays, func() (int64, error) { return j.queries.EraseTaskHistory(ctx, j.user) }},
		{&j.removed.Notices, func() (int64, error) { return notices.Erase(ctx, j.Pool, j.user) }},
		{&j.removed.Changes, func() (int64, error) { return j.blankChanges(ctx) }},
	}
}

// restoredHistorySteps leave what is newer than the erasure: the tasks of a user who has come back, and the
// notices that put the application right after the restore.
func (j *job) restoredHistorySteps(ctx context.Context) []step {
	return []step{
		uncounted(func() error { return j.queries.EraseTaskHistoryBefore(ctx, j.user, j.erasedAt) }),
		uncounted(func() error { return j.queries.EraseNoticesBefore(ctx, j.user, j.erasedAt) }),
		{&j.removed.Changes, func() (int64, error) { return j.blankChanges(ctx) }},
	}
}

func (j *job) eraseTaskMessages(ctx context.Context) (int64, error) {
	spellings, err := j.queries.ListTaskSubjectTokens(ctx, j.user)
	if err != nil {
		return 0, err
	}
	tokens := []string{stream.Token(j.user)}
	for _, token := range spellings {
		tokens = append(tokens, string(token))
	}
	return j.Tasks.Erase(ctx, j.tasksEnd, tokens)
}

func (j *job) blankChanges(ctx context.Context) (int64, error) {
	ids, err := j.queries.ListChangeIDsOfUser(ctx, j.user, j.erasedAt)
	if err != nil {
		return 0, err
	}
	return j.queries.BlankChanges(ctx, ids)
}

func (j *job) forgetGrantNotes(ctx context.Context) (int64, error) {
	notes, err := j.queries.CountGrantNotes(ctx, j.user)
	if err != nil || notes == 0 {
		return 0, err
	}
	if err := j.Writer.ForgetGrantNotes(ctx, j.user); err != nil {
		return 0, err
	}
	return notes, nil
}
