package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const (
	maxDetailBytes = 1000
	staleDetail    = "something newer was already known"
)

// An event is a message, what it says, and what became of it.
type event struct {
	schema.StripeEvent
	message     schema.Message
	receipt     schema.Receipt
	undecodable error
	wrongMode   bool
}

func decode(message schema.Message) *event {
	decoded, err := schema.DecodeStripeEvent(message.Body)
	return &event{StripeEvent: decoded, message: message, undecodable: err}
}

// judgeEvents decides which of the events a rule takes.
func (b *batch) judgeEvents(ctx context.Context) (err error) {
	var account db.GetStripeAccountRow
	if slices.ContainsFunc(b.events, func(e *event) bool { return e.Context != "" }) {
		if account, err = b.tx.GetStripeAccount(ctx, b.policy.Livemode); err != nil {
			return fmt.Errorf("read the Stripe account: %w", err)
		}
	}
	for _, e := range b.events {
		outcome, detail := e.judge(b.policy, account.ID, b.config.CanFetch)
		e.receipt = schema.Receipt{ID: e.ID, Outcome: outcome, Detail: detail}
	}
	return nil
}

// judge returns the event's outcome, and why no rule takes it. account is the one that the database follows, if that is known.
func (e *event) judge(policy *rules.Policy, account string, canFetch bool) (_ schema.Outcome, detail string) {
	thin := e.Related != nil
	otherContext := e.Context != "" && e.Context != account
	// A thin event has a context only if it is from a connected account or an organization.
	surelyOtherAccount := otherContext && (account != "" || thin)
	switch {
	case e.ID == "":
		return schema.OutcomeDead, e.undecodable.Error()
	case e.Account != "":
		return schema.OutcomeIgnored, "it is from the connected account " + e.Account
	case surelyOtherAccount:
		return schema.OutcomeIgnored, "it is from the account " + e.Context + ", which is not the one that --stripe-account sets"
	case e.Livemode != policy.Livemode:
		e.wrongMode = true
		return schema.OutcomeIgnored, fmt.Sprintf("its livemode is %t, which is not the mode that --stripe-mode sets", e.Livemode)
	case e.undecodable != nil:
		return schema.OutcomeDead, e.undecodable.Error()
	case e.Ignored != "":
		return schema.OutcomeIgnored, e.Ignored
	case e.Purchase != nil && !policy.MayBuy(e.Purchase):
		return schema.OutcomeIgnored, "the session's mode is payment, and its metadata.plan names no plan or add-on with one_time"
	case otherContext:
		return schema.OutcomeDead, "it is from " + e.Context + " in a Stripe organization: name your own account with --stripe-account, and retry"
	case thin && !canFetch:
		return schema.OutcomeDead, "it is a thin event: choose snapshot payloads for the endpoint in Stripe, or set --stripe-api-key"
	}
	return schema.OutcomeApplied, ""
}

func (e *event) taken() bool { return e.receipt.Outcome == schema.OutcomeApplied }

// about returns the id under which the event is found again.
func (e *event) about() string {
	switch {
	case e.Dispute != nil:
		return e.Dispute.Charge
	case e.Refund != nil:
		return e.Refund.Charge
	case e.Purchase != nil:
		return e.Purchase.ID
	case e.CreditNote != nil:
		return e.CreditNote.Invoice
	case e.InvoicePayment != nil:
		return e.InvoicePayment.Invoice
	}
	return db.Text(e.message.Key, schema.MaxKeyBytes)
}

// claim records the events under their ids and returns those that are to take
// effect. Each of the others that repeats an applied or stale event gets its receipt.
func claim(ctx context.Context, tx *db.Tx, policy *rules.Policy, source store.Source, events []*event) (map[string]*event, error) {
	// Of several with one id, the first that a rule takes stands for all.
	standing := make(map[string]*event, len(events))
	for _, e := range events {
		if e.ID == "" {
			continue
		}
		if first := standing[e.ID]; first == nil || !first.taken() {
			standing[e.ID] = e
		}
	}
	if len(standing) == 0 {
		return nil, nil
	}

	ties, err := tie(ctx, tx, policy, standing)
	if err != nil {
		return nil, err
	}
	params := db.ClaimStripeEventsParams{Source: string(source), Ids: slices.Sorted(maps.Keys(standing))}
	for _, id := range params.Ids {
		e := standing[id]
		if e.message.Packed == nil {
			e.message.Packed = s2.Encode(nil, e.message.Body)
		}
		params.Types = append(params.Types, e.Type)
		params.Abouts = append(params.Abouts, e.about())
		params.Outcomes = append(params.Outcomes, string(e.receipt.Outcome))
		params.Details = append(params.Details, db.Text(e.receipt.Detail, maxDetailBytes))
		params.Created = append(params.Created, int64(e.Created))
		params.ReceivedAt = append(params.ReceivedAt, e.message.StoredAt)
		params.Payloads = append(params.Payloads, e.message.Packed)
		params.Ties = append(params.Ties, ties[id])
	}
	claimed, err := tx.ClaimStripeEvents(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("record the events: %w", err)
	}
	fresh := make(map[string]*event, len(claimed))
	for _, id := range claimed {
		if e := standing[id]; e.taken() {
			fresh[id] = e
		}
		delete(standing, id)
	}
	if len(standing) == 0 {
		return fresh, nil
	}

	known, err := tx.ListStripeEventOutcomes(ctx, slices.Collect(maps.Keys(standing)))
	if err != nil {
		return nil, fmt.Errorf("read the outcomes of repeated events: %w", err)
	}
	first := make(map[string]schema.Receipt, len(known))
	for _, row := range known {
		first[row.ID] = schema.Receipt{ID: row.ID, Outcome: schema.Outcome(row.Outcome), Detail: row.Detail, Duplicate: true}
	}
	for _, e := range events {
		e.receipt = cmp.Or(first[e.ID], e.receipt)
	}
	return fresh, nil
}

// markStale records which events turned out to be stale, and gives each repeat
// within the batch the receipt of the first.
func (b *batch) markStale(ctx context.Context) error {
	var stale []string
	for _, e := range b.events {
		switch first := b.fresh[e.ID]; {
		case first == nil:
		case first != e:
			e.receipt = first.receipt
			e.receipt.Duplicate = true
		case e.receipt.Outcome == schema.OutcomeStale:
			stale = append(stale, e.ID)
		}
	}
	if len(stale) == 0 {
		return nil
	}
	return b.tx.Later.MarkStripeEventsStale(ctx, staleDetail, stale)
}

func (e *event) staleIf(outdated bool) {
	if outdated {
		e.receipt.Outcome = schema.OutcomeStale
		e.receipt.Detail = staleDetail
	}
}

// causeIDs names the events behind a change. Stale ones are named only if they
// are all there is, and with no event at all the cause is the source.
func (b *batch) causeIDs(positions causes) []string {
	var applied, stale []string
	for _, position := range slices.Compact(slices.Sorted(slices.Values(positions))) {
		if e := b.events[position]; e.receipt.Outcome == schema.OutcomeStale {
			stale = append(stale, e.ID)
		} else {
			applied = append(applied, e.ID)
		}
	}
	switch {
	case len(applied) > 0:
		return applied
	case len(stale) > 0:
		return stale
	}
	return []string{string(b.source)}
}
