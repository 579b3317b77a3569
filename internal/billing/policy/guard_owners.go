package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

const ownersAtOnce = 1000

// A paidRow is a subscription or a purchase, with its customer's facts.
type paidRow interface {
	db.PageSubscriptionsInUseRow | db.PagePurchasesInUseRow
}

// guardOwners refuses keys by which something that is paid for would belong to nobody, or to somebody else.
func (s Settings) guardOwners(ctx context.Context, q *db.Queries, was, is *rules.Policy) error {
	if s.AllowOwnerChange || slices.Equal(was.UserKeys, is.UserKeys) {
		return nil
	}
	subscriptions, err := listTaken(ctx, was, is, q.PageSubscriptionsInUse, func(policy *rules.Policy, facts *rules.Subscription, customer *rules.Customer) string {
		return rules.Derive(policy, "", facts, nil, customer).User // No invoice names a user.
	})
	if err != nil {
		return fmt.Errorf("check the subscriptions' owners: %w", err)
	}
	purchases, err := listTaken(ctx, was, is, q.PagePurchasesInUse, func(policy *rules.Policy, facts *rules.Purchase, customer *rules.Customer) string {
		if !facts.Paid() {
			return ""
		}
		return facts.Owner(policy, customer)
	})
	if err != nil {
		return fmt.Errorf("check the purchases' owners: %w", err)
	}
	taken := slices.Concat(subscriptions, purchases)
	if len(taken) == 0 {
		return nil
	}
	return Refusal(fmt.Sprintf("--user-keys is %s, but was %s, and would take from users what they pay for: %s; "+
		"see whom that changes with `pawl migrate --dry-run --user-keys KEYS`, and add --allow-owner-change if it is meant",
		strings.Join(is.UserKeys, ","), strings.Join(was.UserKeys, ","), nameSome(taken)))
}

// listTaken names each row that has an owner under one policy, and not the same under the other.
func listTaken[Row paidRow, Facts any](
	ctx context.Context, was, is *rules.Policy,
	page func(ctx context.Context, after string, size int32) ([]Row, error), owner func(*rules.Policy, *Facts, *rules.Customer) string,
) (taken []string, _ error) {
	for after := ""; ; {
		rows, err := page(ctx, after, ownersAtOnce)
		if err != nil || len(rows) == 0 {
			return taken, err
		}
		for _, either := range rows {
			row := db.PageSubscriptionsInUseRow(either)
			facts, factsErr := store.Facts[Facts](row.ID, row.Facts)
			customer, customerErr := store.Facts[rules.Customer](row.ID, row.Customer)
			if err := errors.Join(factsErr, customerErr); err != nil {
				return nil, err
			}
			if user := owner(was, facts, customer); user != "" && user != owner(is, facts, customer) {
				taken = append(taken, fmt.Sprintf("%s from %q", row.ID, user))
			}
			after = row.ID
		}
	}
}
