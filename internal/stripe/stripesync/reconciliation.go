package stripesync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	pageSize = 500
	// maxDrift bounds the subscriptions, and apart from them the rows, whose differences one run holds.
	maxDrift = 10_000
	// nextStamp is how long it takes until a request is sure to be stamped with a later second than an event of now.
	nextStamp = 2 * time.Second
)

// A reconciliation is one look at both sides. It changes nothing.
type reconciliation struct {
	*Syncer
	ReconcileOptions
	policy *rules.Policy

	listed int
	// shared holds the subscriptions that Stripe lists and Pawl knows.
	shared map[string]struct{}
	// drifted holds the subscriptions that differ, by id.
	drifted map[string]Comparison
	// wrongValues holds the stored values that their own facts contradict.
	wrongValues []store.Difference
}

func (r *reconciliation) read(ctx context.Context) error {
	r.shared, r.drifted = map[string]struct{}{}, map[string]Comparison{}
	for _, step := range []func(context.Context) error{r.list, r.lookUpUnlisted, r.lookAgain, r.checkRows} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// note keeps a comparison if it shows drift, and else forgets an earlier one.
func (r *reconciliation) note(c Comparison) error {
	if len(c.drift(time.Now())) == 0 {
		delete(r.drifted, c.Stored.ID)
		return nil
	}
	if r.drifted[c.Stored.ID] = c; len(r.drifted) > maxDrift {
		return fmt.Errorf("over %d subscriptions differ from Stripe's; check the key's account, and run `pawl import`", maxDrift)
	}
	return nil
}

func (r *reconciliation) list(ctx context.Context) error {
	for page, err := range r.listSubscriptions(ctx, url.Values{}) {
		if err != nil {
			return err
		}
		comparisons, err := r.compare(ctx, r.policy, page)
		if err != nil {
			return err
		}
		for _, c := range comparisons {
			if c.Stored.Since != 0 {
				r.shared[c.Stored.ID] = struct{}{}
			}
			if err := r.note(c); err != nil {
				return err
			}
		}
		if r.listed += len(page); r.Progress != nil {
			r.Progress(len(page))
		}
	}
	return nil
}

// lookUpUnlisted asks for each subscription that runs here and was not listed.
// A list is no snapshot, and leaves out those on test clocks.
func (r *reconciliation) lookUpUnlisted(ctx context.Context) error {
	account, err := r.stripe.Account(ctx)
	if err != nil {
		return err
	}
	missing := 0
	for after := ""; ; {
		ids, err := r.queries.PageRunningSubscriptionIDs(ctx, after, pageSize)
		if err != nil || len(ids) == 0 {
			return err
		}
		if r.listed == 0 {
			return errors.New("the list of subscriptions in Stripe is empty, though Pawl holds live ones; is the key of another account or sandbox?")
		}
		after = ids[len(ids)-1]
		for _, id := range ids {
			if _, listed := r.shared[id]; listed {
				continue
			}
			c, err := r.lookUp(ctx, id)
			if err != nil {
				return err
			}
			if c.InStripe.Status == rules.StatusMissing {
				missing++
			}
			switch {
			case missing > 0 && len(r.shared) == 0 && account == "":
				// With nothing in common and no confirmed account, a wrong key is far likelier than a deleted subscription.
				return errors.New("none of the subscriptions that Stripe lists is one of Pawl's; is the key of another account or sandbox? If it is right, name its account with `pawl migrate --stripe-account`")
			case missing > r.MaxRevocations:
				return fmt.Errorf("more of Pawl's live subscriptions are missing in Stripe than the cap of %d revocations; check the key's account, or raise --max-revocations", r.MaxRevocations)
			}
			if err := r.note(c); err != nil {
				return err
			}
		}
	}
}

func (r *reconciliation) lookUp(ctx context.Context, id string) (Comparison, error) {
	d, err := r.getSubscription(ctx, id)
	if stripeapi.NotFound(err) {
		d, err = r.tombstone(ctx, id)
	}
	if err != nil {
		return Comparison{}, err
	}
	return r.compareOne(ctx, r.policy, d)
}

// tombstone returns a snapshot that ends a subscription and leaves it with its owner and its prices, whose plan a protection may hold.
func (r *reconciliation) tombstone(ctx context.Context, id string) (FetchedSubscription, error) {
	rows, err := r.subscriptionRows(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	stored, err := factsOrNone[rules.Subscription](id, rows[id].Facts)
	if err != nil {
		return nil, err
	}
	type price struct {
		ID      string `json:"id"`
		Product string `json:"product"`
	}
	type item struct {
		ID       string `json:"id"`
		Price    price  `json:"price"`
		Quantity int64  `json:"quantity,omitzero"`
	}
	snapshot := struct {
		Items    []item          `json:"items"`
		ID       string          `json:"id"`
		Object   stripeapi.Kind  `json:"object"`
		Status   string          `json:"status"`
		Customer string          `json:"customer"`
		Created  schema.Time     `json:"created"`
		Metadata schema.Metadata `json:"metadata"`
	}{ID: id, Object: stripeapi.Subscription, Status: rules.StatusMissing, Customer: rows[id].CustomerID, Created: schema.TimeOf(rows[id].Since)}
	for _, known := range stored.Snapshots {
		if known.Event == rows[id].EventID {
			snapshot.Metadata = known.Metadata
			for _, it := range known.Items {
				snapshot.Items = append(snapshot.Items, item{it.ID, price{it.Price, it.Product}, it.Quantity})
			}
		}
	}
	text, err := json.Marshal(snapshot, json.Deterministic(true))
	return FetchedSubscription{{JSON: text, At: r.stripe.Now()}}, err
}

// lookAgain clears the subscriptions that only seemed to differ because they
// changed during the run: a webhook was on its way, or came after the page was read.
func (r *reconciliation) lookAgain(ctx context.Context) error {
	if len(r.drifted) == 0 {
		return nil
	}
	if err := periodic.Sleep(ctx, r.Patience); err != nil {
		return err
	}
	if err := r.compareAgain(ctx); err != nil {
		return err
	}
	waited := false
	for _, before := range slices.Collect(maps.Values(r.drifted)) {
		if !before.storedIsNewer {
			continue
		}
		if !waited {
			if err := periodic.Sleep(ctx, nextStamp); err != nil {
				return err
			}
			waited = true
		}
		c, err := r.lookUp(ctx, before.Stored.ID)
		if err == nil {
			err = r.note(c)
		}
		if err != nil {
			return err
		}
		if c.storedIsNewer && c.Stored.Event != before.Stored.Event { // Its webhooks are arriving.
			delete(r.drifted, c.Stored.ID)
		}
	}
	return nil
}

// compareAgain compares the subscriptions at hand with what is stored now.
func (r *reconciliation) compareAgain(ctx context.Context) error {
	for page := range slices.Chunk(r.driftedSubscriptions(), pageSize) {
		comparisons, err := r.compare(ctx, r.policy, page)
		for i := 0; err == nil && i < len(comparisons); i++ {
			err = r.note(comparisons[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reconciliation) driftedSubscriptions() (subscriptions []FetchedSubscription) {
	for _, id := range slices.Sorted(maps.Keys(r.drifted)) {
		subscriptions = append(subscriptions, r.drifted[id].Fetched)
	}
	return subscriptions
}

func (r *reconciliation) checkRows(ctx context.Context) error {
	r.wrongValues = nil
	err := r.writer.Repair(ctx, false, func(differences []store.Difference) {
		if len(r.wrongValues) <= maxDrift {
			r.wrongValues = append(r.wrongValues, differences...)
		}
	})
	if err == nil && len(r.wrongValues) > maxDrift {
		return fmt.Errorf("over %d stored values differ from their facts; run `pawl repair`", maxDrift)
	}
	return err
}

// revocations counts the subscriptions that mending would take access from.
func (r *reconciliation) revocations() int {
	now, ids := time.Now(), map[string]bool{}
	for id, c := range r.drifted {
		if c.revokes(now) {
			ids[id] = true
		}
	}
	for _, d := range r.wrongValues {
		if shortens(d, now) {
			ids[d.ID] = true
		}
	}
	return len(ids)
}
