package subscriptions

import (
	"context"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

// A change is all that a request would do to a subscription as it stands.
type change struct {
	edits []edit
	// at is zero for a change that is made at once.
	at schema.Time
	// update is the call that makes it at once, and quote what Stripe would bill for that.
	update url.Values
	quote  quote
	// endsAll says that no item would be left. Stripe wants such a subscription canceled instead.
	endsAll bool
	// takesBack says that a request for the present items undoes something that was to come.
	takesBack     bool
	dropsSchedule bool
	resumes       bool
	// seats is what a change that is made at once leaves the team.
	seats *members.Outlook
}

// prepare works out the change, and refuses one that may not be made. It changes nothing.
func (r *itemRequest) prepare(ctx context.Context, s *subscription) (change, error) {
	switch {
	case rules.Final(s.Status) && r.removes():
		return change{}, nil
	case rules.Final(s.Status):
		return change{}, errEnded
	}
	edits, err := r.edits(ctx, s, s.Items)
	if err != nil {
		return change{}, err
	}
	if len(edits) == 0 {
		return r.prepareTakingBack(ctx, s)
	}
	after := s.present().edited(edits)
	if err := r.check(ctx, s, edits); err != nil {
		return change{}, err
	}
	next := change{edits: edits, endsAll: len(after.Items) == 0}
	if r.AtPeriodEnd {
		return r.prepareLater(ctx, s, next)
	}
	if r.Bill != BillNow && changesInterval(edits) {
		return change{}, httpjson.Invalid("bill", `must be "now" for a change of interval, which begins a new period`)
	}
	if !r.Automatic {
		next.seats, err = r.checkSeats(ctx, after.items())
	}
	if err != nil {
		return change{}, err
	}
	if !next.endsAll {
		next.dropsSchedule, err = r.dropsSchedule(ctx, s, after)
	}
	if err != nil {
		return change{}, err
	}
	return r.price(ctx, s, next)
}

// check holds the refusals that a change gets whenever it is to take effect.
func (r *itemRequest) check(ctx context.Context, s *subscription, edits []edit) error {
	// A change at the period's end credits nothing, so a debt does not stand in its way.
	paidUp := s.paidUp(edits) || r.AtPeriodEnd && rules.Billing(s.Status)
	if !paidUp {
		return errNotPaidUp
	}
	if err := r.checkPayer(ctx, s); err != nil {
		return err
	}
	if len(r.held(s.Items)) == 0 {
		if err := r.checkout.CheckAddOn(ctx, r.policy, r.user, r.plan); err != nil {
			return err
		}
	}
	if r.Automatic {
		return nil
	}
	return r.refuseIfMerchants(ctx, s)
}

func (r *itemRequest) prepareLater(ctx context.Context, s *subscription, next change) (change, error) {
	next.at = r.periodEnd(s)
	if next.endsAll {
		_, err := r.checkSeats(ctx, nil)
		return next, err
	}
	if s.hasTerm() {
		return change{}, errTermEnds
	}
	if s.endsAt() != 0 {
		return change{}, errSetToCancel
	}
	later, err := r.scheduleChange(ctx, s)
	if err != nil {
		return change{}, err
	}
	_, err = r.checkSeats(ctx, later.phases[len(later.phases)-1].items())
	return next, err
}

// prepareTakingBack is for a request that asks for what the subscription has.
func (r *itemRequest) prepareTakingBack(ctx context.Context, s *subscription) (next change, _ error) {
	if r.Automatic {
		return next, nil
	}
	merchants, err := r.isMerchants(ctx, s)
	if err == nil && !merchants {
		next.dropsSchedule, err = r.dropsSchedule(ctx, s, s.present())
	}
	if err != nil {
		return next, err
	}
	withdraws := len(s.PendingItems) > 0 && !sameOrder(r.held(s.PendingItems), r.held(s.Items))
	next.takesBack = withdraws || next.dropsSchedule
	// An add-on with a subscription of its own is removed at the period's end by canceling that.
	keepsAll := len(r.held(s.Items)) == len(s.Items) && r.plan.AddOn
	next.resumes = keepsAll && s.canceled() && !merchants
	if !next.takesBack && !next.resumes {
		return next, nil
	}
	return next, r.checkPayer(ctx, s)
}

// dropsSchedule reports whether something that is scheduled would give way to the subscription's new items.
func (r *itemRequest) dropsSchedule(ctx context.Context, s *subscription, after phase) (bool, error) {
	if s.schedule == nil || r.Automatic {
		return false, nil
	}
	next, err := r.scheduleAfter(ctx, s, after)
	if err != nil {
		return false, err
	}
	concerned := func(p phase) bool { return !sameOrder(r.held(p.items()), r.held(s.Items)) }
	later := s.schedule.phases[1:]
	replacesPlan := !r.plan.AddOn && slices.ContainsFunc(later, func(p phase) bool {
		return !sameOrder([]schema.Item{r.mainOf(s, p.items())}, []schema.Item{r.mainOf(s, s.Items)})
	})
	return replacesPlan || slices.ContainsFunc(later, concerned) || len(next.phases) < len(s.schedule.phases), nil
}

// changesInterval reports whether the edits move the request's item, which comes first, to another interval.
func changesInterval(edits []edit) bool {
	from := edits[0].from
	i := slices.IndexFunc(edits, func(e edit) bool { return !e.removes() })
	return from.Price != "" && i >= 0 && !sameInterval(from, edits[i].to)
}
