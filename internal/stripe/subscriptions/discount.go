package subscriptions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A Discount names a coupon by its id, or a promotion code as a customer types it. The zero value is none.
type Discount struct{ Coupon, PromotionCode string }

// SetDiscount replaces a subscription's discounts, for what is billed from now on.
// One that it has already is left alone, so that its months do not start again.
func (c *Changer) SetDiscount(ctx context.Context, target Target, discount Discount) error {
	r, err := c.newRequestFor(ctx, target, onlyTheCurrent)
	if err != nil {
		return err
	}
	r.expand = []string{"discounts"}
	g := discounting{request: r, Discount: discount}
	if discount.PromotionCode != "" {
		g.codes, err = c.stripe.PromotionCodes(ctx, discount.PromotionCode)
	}
	if err != nil {
		return err
	}
	err = r.pursue(ctx, g)
	// Whatever makes Stripe refuse a discount, such as its expiry or its currency, is for the caller to mend.
	if failure, ok := errors.AsType[*stripeapi.Error](err); ok && failure.Status == http.StatusBadRequest {
		return httpjson.Invalid(g.field(), "was refused by Stripe: %s", failure.Message)
	}
	return err
}

// discounting is the goal that a subscription has one discount, or none.
type discounting struct {
	*request
	Discount
	// codes are Stripe's objects for the promotion code. Several customers may each have one.
	codes []schema.Fetched
}

func (g discounting) field() string {
	if g.PromotionCode != "" {
		return "promotion_code"
	}
	return "coupon"
}

func (g discounting) text() string { return fmt.Sprintf("discount %q %q", g.Coupon, g.PromotionCode) }

func (g discounting) reached(_ context.Context, s *subscription) bool {
	if g.Discount == (Discount{}) || len(s.discounts) != 1 {
		return g.Discount == (Discount{}) && len(s.discounts) == 0
	}
	held := s.discounts[0]
	if g.Coupon != "" {
		return g.Coupon == cmp.Or(idOf(held.Get("coupon")), idOf(held.Get("source.coupon")))
	}
	return slices.ContainsFunc(g.codes, func(code schema.Fetched) bool { return code.ID() == idOf(held.Get("promotion_code")) })
}

func (g discounting) begin(ctx context.Context, s *subscription) (*order, error) {
	switch {
	case rules.Final(s.Status):
		return nil, errEnded
	case g.reached(ctx, s):
		return nil, nil
	}
	update, err := g.params(s)
	if err != nil {
		return nil, err
	}
	if err := g.checkPayer(ctx, s); err != nil {
		return nil, err
	}
	if err := g.refuseIfMerchants(ctx, s); err != nil {
		return nil, err
	}
	update.Set("payment_behavior", applyIfUnpaid) // Nothing is charged, and a pending update holds no discount.
	return &order{update: update}, nil
}

func (g discounting) params(s *subscription) (url.Values, error) {
	switch {
	case g.Coupon != "":
		return url.Values{"discounts[0][coupon]": {g.Coupon}}, nil
	case g.PromotionCode == "":
		return url.Values{"discounts": {""}}, nil
	}
	for _, fetched := range g.codes {
		code := gjson.ParseBytes(fetched.JSON)
		forThem := cmp.Or(idOf(code.Get("customer")), s.Customer) == s.Customer
		if forThem && code.Get("active").Bool() {
			return url.Values{"discounts[0][promotion_code]": {fetched.ID()}}, nil
		}
	}
	return nil, httpjson.Invalid("promotion_code", "is no active promotion code that this customer may use")
}

// finish gives the discount to the later phases, which would otherwise bring back the old one.
func (g discounting) finish(ctx context.Context, s *subscription, _ order) error {
	if s.schedule == nil {
		return nil
	}
	next := s.schedule.clone()
	for i, p := range next.phases {
		next.phases[i].Terms = p.Terms.with("discounts", s.terms)
	}
	return g.rewriteSchedule(ctx, next)
}
