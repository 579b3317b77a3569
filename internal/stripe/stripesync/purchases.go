package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A fetchedPurchase is a Checkout session in payment mode, with the money that went back on it.
type fetchedPurchase struct {
	object  schema.Fetched
	event   *schema.StripeEvent
	returns fetchedReturns
}

func (f fetchedPurchase) id() string { return f.event.Purchase.ID }

func (f fetchedPurchase) objects() []schema.Fetched {
	return append([]schema.Fetched{f.object}, f.returns.objects...)
}

// readPurchases returns those of the sessions that may have bought something from the plans file.
func (r reader) readPurchases(ctx context.Context, sessions []schema.Fetched) (purchases []fetchedPurchase, _ error) {
	for _, object := range sessions {
		if event, _ := object.Decode(); event.Purchase != nil && r.policy.MayBuy(event.Purchase) {
			purchases = append(purchases, fetchedPurchase{object: object, event: event})
		}
	}
	stored, _, err := r.storedPurchases(ctx, purchases)
	if err != nil {
		return nil, err
	}
	for i := range purchases {
		if err := r.completePurchase(ctx, &purchases[i], stored[purchases[i].id()]); err != nil {
			return nil, err
		}
	}
	return purchases, nil
}

// completePurchase adds the session's items, if they are needed, and the money that went back.
func (r reader) completePurchase(ctx context.Context, p *fetchedPurchase, stored *rules.Purchase) (err error) {
	if p.object, err = r.withItems(ctx, p.object, stored); err != nil {
		return err
	}
	if p.event, err = p.object.Decode(); err != nil {
		return err
	}
	if intent := p.event.Purchase.PaymentIntent; intent != "" {
		p.returns, err = r.readReturns(ctx, schema.InvoicePayment{PaymentIntent: intent}, schema.Fetched{}, stored.Reversal(r.policy).Refunded())
	}
	return err
}

// withItems adds its line items to a session in payment mode, if neither it nor the stored facts tell what it bought.
func (r reader) withItems(ctx context.Context, session schema.Fetched, stored *rules.Purchase) (schema.Fetched, error) {
	event, _ := session.Decode()
	facts := rules.PurchaseFacts(event)
	facts.Items = stored.Items
	if !facts.LacksItems(r.policy) {
		return session, nil
	}
	return r.stripe.WithLineItems(ctx, session)
}

// storedPurchases returns the facts and the owner of each purchase, by id. One that is not stored has empty facts.
func (r reader) storedPurchases(ctx context.Context, purchases []fetchedPurchase) (facts map[string]*rules.Purchase, owners map[string]string, _ error) {
	if len(purchases) == 0 {
		return nil, nil, nil
	}
	facts = map[string]*rules.Purchase{}
	owners = map[string]string{}
	for _, p := range purchases {
		facts[p.id()] = &rules.Purchase{}
	}
	rows, err := r.queries.ListPurchasesByID(ctx, slices.Collect(maps.Keys(facts)))
	for i := 0; err == nil && i < len(rows); i++ {
		row := rows[i]
		owners[row.ID] = row.UserID
		facts[row.ID], err = store.Facts[rules.Purchase](row.ID, row.Facts)
	}
	return facts, owners, err
}

// A purchaseComparison says whether a purchase counts as it is stored, and whether it would if Stripe's word were taken.
type purchaseComparison struct {
	fetched          fetchedPurchase
	user             string
	plans            []string
	stored, inStripe bool
}

func (r reader) comparePurchases(ctx context.Context, purchases []fetchedPurchase) ([]purchaseComparison, error) {
	stored, owners, err := r.storedPurchases(ctx, purchases)
	if err != nil {
		return nil, err
	}
	comparisons := make([]purchaseComparison, len(purchases))
	for i, p := range purchases {
		facts := stored[p.id()]
		c := purchaseComparison{fetched: p, stored: facts.Grants(r.policy)}
		facts.Merge(rules.PurchaseFacts(p.event))
		facts.Merge(p.returns.facts().PurchaseFacts())
		c.inStripe = facts.Grants(r.policy)
		c.plans = facts.Plans(r.policy)
		c.user = cmp.Or(owners[p.id()], facts.Owner(r.policy, &rules.Customer{}))
		comparisons[i] = c
	}
	return comparisons, nil
}

// finding describes a purchase that counts on one side only.
func (c purchaseComparison) finding() rules.Finding {
	f := rules.Finding{Kind: rules.LiveOnlyInStripe, User: c.user}
	difference := "is paid for in Stripe, but not here."
	if c.stored {
		f.Kind = rules.LiveOnlyHere
		difference = "is paid for here, but its money has gone back in Stripe."
	}
	f.Detail = fmt.Sprintf("The purchase of %s in %s %s", strings.Join(c.plans, " and "), c.fetched.id(), difference)
	return f
}

func (r *reconciliation) listPurchases(ctx context.Context) error {
	if !r.policy.Catalog.SellsAnyOnce() {
		return nil
	}
	for page, err := range r.stripe.Pages(ctx, stripeapi.CheckoutSession, url.Values{"status": {"complete"}}) {
		if err != nil {
			return err
		}
		purchases, err := r.readPurchases(ctx, page)
		if err != nil {
			return err
		}
		if err := r.notePurchases(ctx, purchases); err != nil {
			return err
		}
	}
	return nil
}

// notePurchases keeps the purchases that differ, and forgets those that no longer do.
func (r *reconciliation) notePurchases(ctx context.Context, purchases []fetchedPurchase) error {
	comparisons, err := r.comparePurchases(ctx, purchases)
	for _, c := range comparisons {
		delete(r.driftedPurchases, c.fetched.id())
		if c.stored != c.inStripe {
			r.driftedPurchases[c.fetched.id()] = c
		}
	}
	if len(r.driftedPurchases) > maxDrift {
		return fmt.Errorf("over %d purchases differ from Stripe's; check the key's account, and run `pawl import`", maxDrift)
	}
	return err
}
