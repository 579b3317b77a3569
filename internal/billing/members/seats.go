package members

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

const (
	seatsLimit = "seats"
	noCap      = -1
	// changeLife is how long a change that got no answer keeps newcomers from the seats that it gives up.
	// By then no request repeats its call to Stripe, or waits for it.
	changeLife = 90 * time.Second
)

// seats are a team's, and how they are used.
type seats db.GetSeatsRow

func countSeats(ctx context.Context, q *db.Queries, owner string) (seats, error) {
	row, err := q.GetSeats(ctx, owner, changeLife.Seconds())
	if err != nil {
		return seats{}, fmt.Errorf("count the team's seats: %w", err)
	}
	return seats(row), nil
}

func (s seats) used() int64 { return s.Owners + s.Others }

func (s seats) fills(limit int64) bool { return limit != noCap && s.used() >= limit }

func (s seats) inWords(used int64) string {
	if s.Owners == 0 {
		return fmt.Sprint(used)
	}
	return fmt.Sprintf("%d, with one for its owner", used)
}

// An Outlook is what a change would leave a team.
type Outlook struct {
	Owner string
	Seats int64
	// Follow says that the plan's seats would follow its members.
	Follow bool
}

// Foresee returns the outlook if a subscription had these items. Its id is empty for a new one.
func Foresee(ctx context.Context, q *db.Queries, policy *rules.Policy, owner, subscription string, items []schema.Item) (Outlook, error) {
	grants, err := RunningGrants(ctx, q, owner)
	if err != nil {
		return Outlook{}, err
	}
	grants = slices.DeleteFunc(grants, func(g rules.Grant) bool { return g.Source == rules.SourceSubscription && g.SourceID == subscription })
	for _, item := range items {
		sold, listed := policy.Sold(item)
		if listed && !item.ZeroQuantity {
			grants = append(grants, grantOf(sold, max(item.Quantity, 1)))
		}
	}
	after := phaseOf(policy, grants)
	plan, _ := policy.Catalog.Plan(after.Plan)
	return Outlook{Owner: owner, Seats: max(int64(after.Limits[seatsLimit]), 0), Follow: plan.SeatsFollowMembers}, nil
}

// Check refuses a change after which a member who has a seat would have none.
func (o Outlook) Check(ctx context.Context, q *db.Queries) error {
	team, err := countSeats(ctx, q, o.Owner)
	if err != nil || team.Cap == noCap {
		return err
	}
	needed := min(team.used(), team.Cap)
	// Newcomers who are not billed yet count only if they never would be.
	if team.Follow && !o.Follow {
		needed = team.used()
	}
	if needed <= max(o.Seats, team.Owners) {
		return nil
	}
	return httpjson.Errorf(http.StatusConflict, "seats_in_use",
		"the team's seats would fall to %d, and it uses %s; remove members first, or ask for more seats", o.Seats, team.inWords(needed))
}

// Hold makes the Check while nobody can join. In the same transaction, begin stores the change
// in pawl.item_changes with the cap that it is given, which from then on holds for newcomers.
func (o Outlook) Hold(ctx context.Context, pool *pgxpool.Pool, begin func(q *db.Queries, limit *int64) error) error {
	return change(ctx, pool, o.Owner, func(tx *db.Tx) error {
		if err := o.Check(ctx, tx.Queries); err != nil {
			return err
		}
		if o.Follow {
			return begin(tx.Queries, nil)
		}
		return begin(tx.Queries, &o.Seats)
	})
}

// Quantity returns how many units of a plan whose seats follow its members the team needs, beside its add-ons. That is 1 at the least.
func Quantity(ctx context.Context, q *db.Queries, policy *rules.Policy, owner string, plan rules.Plan) (int64, error) {
	team, err := countSeats(ctx, q, owner)
	if err != nil {
		return 0, err
	}
	grants, err := RunningGrants(ctx, q, owner)
	if err != nil {
		return 0, err
	}
	addOns := slices.DeleteFunc(grants, func(g rules.Grant) bool { return !g.AddOn })
	withOne := phaseOf(policy, append(addOns, grantOf(plan, 1))).Limits[seatsLimit]
	lacking := max(float64(team.used())-withOne, 0)
	return 1 + int64(math.Ceil(lacking/plan.PerUnit[seatsLimit])), nil
}

// Follows reports whether a plan's seats would follow the team's members. They do not if a grant sets the team's own seats.
func Follows(ctx context.Context, q *db.Queries, owner string, plan rules.Plan) (bool, error) {
	if !plan.SeatsFollowMembers {
		return false, nil
	}
	grants, err := RunningGrants(ctx, q, owner)
	setsSeats := func(g rules.Grant) bool {
		if g.Own == nil {
			return false
		}
		_, has := g.Own.Limits[seatsLimit]
		return has && cmp.Or(g.Own.WhilePlan, plan.Name) == plan.Name
	}
	return !slices.ContainsFunc(grants, setsSeats), err
}

// QuantityFor returns the quantity of an order: the one that it names or, for a team
// that comes to a plan whose seats follow its members, the one that it needs. Otherwise it is nil.
func QuantityFor(ctx context.Context, q *db.Queries, policy *rules.Policy, owner string, plan rules.Plan, named *int64) (*int64, error) {
	if named != nil || !plan.SeatsFollowMembers {
		return named, nil
	}
	held, err := store.Entitlement(ctx, q, owner)
	if err != nil {
		return nil, err
	}
	subscribes := held.SubscribedPlan != nil && *held.SubscribedPlan == plan.Name
	if subscribes && held.HasAccess {
		return nil, nil
	}
	needed, err := Quantity(ctx, q, policy, owner, plan)
	return &needed, err
}

// RunningGrants returns those that a user has now, as if they never ended.
func RunningGrants(ctx context.Context, q *db.Queries, owner string) (running []rules.Grant, _ error) {
	rows, err := q.ListGrantsOfTeam(ctx, owner)
	if err != nil {
		return nil, fmt.Errorf("read grants: %w", err)
	}
	for _, row := range rows {
		var grants []rules.Grant
		if err := json.Unmarshal(row.Grants, &grants); err != nil {
			return nil, fmt.Errorf("decode grants: %w", err)
		}
		for _, g := range grants {
			if g.RunsAt(schema.TimeOf(&row.Now)) {
				g.From = 0
				g.Until = rules.NoEnd
				running = append(running, g)
			}
		}
	}
	return running, nil
}

func grantOf(plan rules.Plan, quantity int64) rules.Grant {
	return rules.Grant{
		Source:   rules.SourceSubscription,
		Item:     plan.Name,
		Plan:     plan.Name,
		AddOn:    plan.AddOn,
		Quantity: quantity,
		Deadline: rules.Deadline{Until: rules.NoEnd},
	}
}

func phaseOf(policy *rules.Policy, grants []rules.Grant) rules.Phase {
	return rules.Entitle(policy, rules.Holdings{Subscriptions: []rules.State{{Grants: grants}}}, 0).Phases[0]
}
