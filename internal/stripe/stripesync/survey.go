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
	// strangers is how many subscriptions Stripe must disown, knowing none of the rest, for the key to be taken for another account's.
	strangers = 3
	// nextStamp is how long it takes until a request is sure to be stamped with a later second than an event of now.
	nextStamp = 2 * time.Second
)

// A survey is one look at both sides. It changes nothing.
type survey struct {
	*Keeper
	ReconcileOptions
	policy *rules.Policy

	listed int
	// shared holds the subscriptions that Stripe lists and Pawl knows.
	shared map[string]struct{}
	// drifted holds the subscriptions that differ, by id.
	drifted map[string]comparison
	// misderived holds the stored values that their own facts contradict.
	misderived []store.Difference
}

func (s *survey) take(ctx context.Context) error {
	s.shared, s.drifted = map[string]struct{}{}, map[string]comparison{}
	for _, step := range []func(context.Context) error{s.list, s.lookUpUnlisted, s.lookAgain, s.checkRows} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// note keeps a comparison if it shows drift, and else forgets an earlier one.
func (s *survey) note(c comparison) error {
	if len(c.drift(time.Now())) == 0 {
		delete(s.drifted, c.here.ID)
		return nil
	}
	if s.drifted[c.here.ID] = c; len(s.drifted) > maxDrift {
		return fmt.Errorf("over %d subscriptions differ from Stripe's; check the key's account, and run `pawl import`", maxDrift)
	}
	return nil
}

func (s *survey) list(ctx context.Context) error {
	for page, err := range s.dossiers(ctx, url.Values{}) {
		if err != nil {
			return err
		}
		comparisons, err := s.compare(ctx, s.policy, page)
		if err != nil {
			return err
		}
		for _, c := range comparisons {
			if c.here.Since != 0 {
				s.shared[c.here.ID] = struct{}{}
			}
			if err := s.note(c); err != nil {
				return err
			}
		}
		if s.listed += len(page); s.Progress != nil {
			s.Progress(len(page))
		}
	}
	return nil
}

// lookUpUnlisted asks for each subscription that runs here and was not listed.
// A list is no snapshot, and leaves out those on test clocks.
func (s *survey) lookUpUnlisted(ctx context.Context) error {
	missing := 0
	for after := ""; ; {
		ids, err := s.queries.PageRunningSubscriptionIDs(ctx, after, pageSize)
		if err != nil || len(ids) == 0 {
			return err
		}
		if s.listed == 0 {
			return errors.New("the list of subscriptions in Stripe is empty, though Pawl holds live ones; is the key of another account or sandbox?")
		}
		after = ids[len(ids)-1]
		for _, id := range ids {
			if _, listed := s.shared[id]; listed {
				continue
			}
			c, err := s.lookUp(ctx, id)
			if err != nil {
				return err
			}
			if c.stripe.Status == rules.StatusMissing {
				missing++
			}
			switch {
			case missing >= strangers && len(s.shared) == 0:
				return errors.New("none of the subscriptions that Stripe lists is one of Pawl's; is the key of another account or sandbox?")
			case missing > s.MaxRevocations:
				return fmt.Errorf("more of Pawl's live subscriptions are missing in Stripe than the cap of %d revocations; check the key's account, or raise --max-revocations", s.MaxRevocations)
			}
			if err := s.note(c); err != nil {
				return err
			}
		}
	}
}

func (s *survey) lookUp(ctx context.Context, id string) (comparison, error) {
	d, err := s.dossier(ctx, id)
	if stripeapi.NotFound(err) {
		d, err = s.tombstone(ctx, id)
	}
	if err != nil {
		return comparison{}, err
	}
	return s.compareOne(ctx, s.policy, d)
}

// tombstone returns a snapshot that ends a subscription and leaves it with its owner.
func (s *survey) tombstone(ctx context.Context, id string) (dossier, error) {
	rows, err := s.subscriptionRows(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	stored, err := factsOrNone[rules.Subscription](id, rows[id].Facts)
	if err != nil {
		return nil, err
	}
	snapshot := struct {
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
		}
	}
	text, err := json.Marshal(snapshot, json.Deterministic(true))
	return dossier{{JSON: text, At: s.stripe.Now()}}, err
}

// lookAgain clears the subscriptions that only seemed to differ because they
// changed during the run: a webhook was on its way, or came after the page was read.
func (s *survey) lookAgain(ctx context.Context) error {
	if len(s.drifted) == 0 {
		return nil
	}
	if err := periodic.Sleep(ctx, s.Patience); err != nil {
		return err
	}
	if err := s.compareAgain(ctx); err != nil {
		return err
	}
	waited := false
	for _, before := range slices.Collect(maps.Values(s.drifted)) {
		if !before.overtaken {
			continue
		}
		if !waited {
			if err := periodic.Sleep(ctx, nextStamp); err != nil {
				return err
			}
			waited = true
		}
		c, err := s.lookUp(ctx, before.here.ID)
		if err == nil {
			err = s.note(c)
		}
		if err != nil {
			return err
		}
		if c.overtaken && c.here.Event != before.here.Event { // Its webhooks are arriving.
			delete(s.drifted, c.here.ID)
		}
	}
	return nil
}

// compareAgain compares the dossiers at hand with what is stored now.
func (s *survey) compareAgain(ctx context.Context) error {
	for page := range slices.Chunk(s.driftedDossiers(), pageSize) {
		comparisons, err := s.compare(ctx, s.policy, page)
		for i := 0; err == nil && i < len(comparisons); i++ {
			err = s.note(comparisons[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *survey) driftedDossiers() (dossiers []dossier) {
	for _, id := range slices.Sorted(maps.Keys(s.drifted)) {
		dossiers = append(dossiers, s.drifted[id].dossier)
	}
	return dossiers
}

func (s *survey) checkRows(ctx context.Context) error {
	s.misderived = nil
	err := s.writer.Repair(ctx, false, func(differences []store.Difference) {
		if len(s.misderived) <= maxDrift {
			s.misderived = append(s.misderived, differences...)
		}
	})
	if err == nil && len(s.misderived) > maxDrift {
		return fmt.Errorf("over %d stored values differ from their facts; run `pawl repair`", maxDrift)
	}
	return err
}

// revocations counts the subscriptions that mending would take access from.
func (s *survey) revocations() int {
	now, ids := time.Now(), map[string]bool{}
	for id, c := range s.drifted {
		if c.revokes(now) {
			ids[id] = true
		}
	}
	for _, d := range s.misderived {
		if shortens(d, now) {
			ids[d.ID] = true
		}
	}
	return len(ids)
}
