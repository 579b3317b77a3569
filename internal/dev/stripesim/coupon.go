package stripesim

import (
	"cmp"
	"math"
	"time"
)

// CouponDuration says for how long a coupon applies.
type CouponDuration string

const (
	Once      CouponDuration = "once"
	Repeating CouponDuration = "repeating"
	Forever   CouponDuration = "forever"
)

// Coupon takes a percentage or an amount off each invoice. The zero value takes nothing off.
type Coupon struct {
	ID         string
	PercentOff float64
	AmountOff  int64
	Duration   CouponDuration
	Months     int // Of a repeating one.
}

// PromotionCode is a name for a coupon that customers can type.
type PromotionCode struct {
	ID       string
	Code     string
	Coupon   Coupon
	Inactive bool
}

// Discount is a coupon on a subscription. Stripe allows several, and the simulator one.
type Discount struct {
	ID            string
	Coupon        Coupon
	PromotionCode string
	Start         time.Time
	End           time.Time // Zero unless the coupon repeats.
}

// AddCoupon stores a coupon. An empty ID is generated, and an empty Duration is forever.
func (a *Account) AddCoupon(coupon Coupon) Coupon {
	a.mu.Lock()
	defer a.mu.Unlock()
	coupon.ID = cmp.Or(coupon.ID, a.newID("coupon"))
	coupon.Duration = cmp.Or(coupon.Duration, Forever)
	return *a.coupons.add(coupon.ID, &coupon)
}

// AddPromotionCode stores a code. An empty ID is generated.
func (a *Account) AddPromotionCode(code PromotionCode) PromotionCode {
	a.mu.Lock()
	defer a.mu.Unlock()
	code.ID = cmp.Or(code.ID, a.newID("promo"))
	return *a.promotionCodes.add(code.ID, &code)
}

// SetCoupon replaces a subscription's discount, for what is billed from now on. An empty id removes it.
func (a *Account) SetCoupon(id, coupon string) (Subscription, error) {
	return a.stepIn(id, notEnded, func(s *Subscription) error {
		discount, err := a.redeem(coupon, "")
		if err != nil {
			return err
		}
		a.setDiscount(s, discount)
		return nil
	})
}

func (a *Account) setDiscount(s *Subscription, discount Discount) {
	before := *s
	s.Discount = discount
	a.emitUpdate(before, s)
}

// redeem makes a discount that starts now from the id of a coupon or of a promotion code. With neither, it is zero.
func (a *Account) redeem(couponID, codeID string) (Discount, error) {
	if codeID != "" {
		code := a.promotionCodes.get(codeID)
		if code == nil || code.Inactive {
			return Discount{}, badReference("discounts[0][promotion_code]", "promotion code", codeID)
		}
		couponID = code.Coupon.ID
	}
	if couponID == "" {
		return Discount{}, nil
	}
	coupon := a.coupons.get(couponID)
	if coupon == nil {
		return Discount{}, badReference("discounts[0][coupon]", "coupon", couponID)
	}
	return Discount{ID: a.newID("di"), Coupon: *coupon, PromotionCode: codeID}.from(a.now()), nil
}

func (d Discount) from(start time.Time) Discount {
	d.Start = start
	if d.Coupon.Duration == Repeating {
		d.End = addMonths(start, d.Coupon.Months)
	}
	return d
}

// at returns the discount, or the zero value if it has run out by then.
func (d Discount) at(t time.Time) Discount {
	return when(d.End.IsZero() || t.Before(d.End), d)
}

// off returns what the coupon takes off one amount.
func (c Coupon) off(amount int64) int64 {
	return min(amount, c.AmountOff+percentOf(amount, c.PercentOff))
}

// spread shares the coupon among amounts by their size. The last one gets the cents that are left over.
func (c Coupon) spread(amounts []int64) []int64 {
	var whole int64
	for _, amount := range amounts {
		whole += amount
	}
	left := c.off(whole)
	shares := make([]int64, len(amounts))
	for i, amount := range amounts {
		if amount > 0 {
			shares[i] = int64(float64(left) * float64(amount) / float64(whole))
			left -= shares[i]
			whole -= amount
		}
	}
	return shares
}

func percentOf(amount int64, percent float64) int64 {
	return int64(math.Round(float64(amount) * percent / 100))
}
