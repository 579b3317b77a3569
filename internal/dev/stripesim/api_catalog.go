package stripesim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func (a *Account) createProduct(c *call) (any, error) {
	product := Product{ID: a.newID("prod"), Name: c.required("name")}
	if c.err != nil {
		return nil, c.err
	}
	return a.products.add(product.ID, &product).wire(c.view), nil
}

func (c *call) archived(otherwise bool) bool {
	return cmp.Or(c.oneOf("active", "true", "false"), strconv.FormatBool(!otherwise)) == "false"
}

func updateProduct(c *call, product *Product) error {
	product.Archived = c.archived(product.Archived)
	return c.err
}

func updatePrice(c *call, price *Price) error {
	price.Archived = c.archived(price.Archived)
	return c.err
}

func (a *Account) createPrice(c *call) (any, error) {
	c.required("currency")
	c.oneOf("currency", currency)
	price := Price{
		Product: c.required("product"), LookupKey: c.optional("lookup_key", 200), Amount: c.number("unit_amount", 0, maxAmount),
		Interval: Interval(cmp.Or(c.oneOf("recurring[interval]", string(Monthly), string(Yearly)), string(OneTime))),
		Volume:   c.oneOf("tiers_mode", "graduated", "volume") == "volume", Currencies: c.currencyOptions(),
	}
	c.oneOf("recurring[interval_count]", "1")
	if c.oneOf("billing_scheme", "per_unit", "tiered") == "tiered" {
		c.required("tiers_mode")
		price.Tiers = c.tiers()
	} else {
		c.required("unit_amount")
	}
	if c.oneOf("recurring[usage_type]", "licensed", "metered") == "metered" {
		price.Meter = c.required("recurring[meter]")
	}
	taken := func(other *Price) bool { return other.LookupKey == price.LookupKey }
	switch {
	case c.err != nil:
		return nil, c.err
	case a.products.get(price.Product) == nil:
		return nil, badReference("product", "product", price.Product)
	case price.metered() && a.meters.get(price.Meter) == nil:
		return nil, badReference("recurring[meter]", "meter", price.Meter)
	case price.LookupKey != "" && slices.ContainsFunc(a.prices.rows, taken):
		return nil, refuse("A price already uses the lookup key %s.", price.LookupKey).about("lookup_key")
	}
	return a.addPrice(price).wire(c.view), nil
}

func (c *call) tiers() (tiers []Tier) {
	var below int64
	for _, in := range c.elements("tiers") {
		tier := Tier{Amount: c.number(in.of("unit_amount"), 0, maxAmount), Flat: c.number(in.of("flat_amount"), 0, maxAmount)}
		if c.required(in.of("up_to")) != "inf" {
			tier.UpTo = c.number(in.of("up_to"), below+1, maxUsage)
		}
		below = cmp.Or(tier.UpTo, maxUsage)
		tiers = append(tiers, tier)
	}
	if len(tiers) == 0 || tiers[len(tiers)-1].UpTo != 0 {
		c.reject(refuse("The last tier must have up_to=inf.").about("tiers"))
	}
	return tiers
}

func (c *call) currencyOptions() map[string]int64 {
	amounts := map[string]int64{}
	for param := range c.form {
		if rest, ok := strings.CutPrefix(param, "currency_options["); ok {
			code, _, _ := strings.Cut(rest, "]")
			amounts[code] = c.number("currency_options["+code+"][unit_amount]", 0, maxAmount)
		}
	}
	return amounts
}

func (c *call) percent(name string) float64 {
	percent, err := strconv.ParseFloat(c.required(name), 64)
	inRange := percent >= 0 && percent <= 100
	if err != nil || !inRange {
		c.reject(refuse("Invalid %s: must be between 0 and 100.", name).about(name))
	}
	return percent
}

func (a *Account) createCoupon(c *call) (any, error) {
	coupon := Coupon{
		ID: cmp.Or(c.optional("id", 200), a.newID("coupon")), AmountOff: c.number("amount_off", 1, maxAmount),
		Duration: cmp.Or(CouponDuration(c.oneOf("duration", string(Once), string(Repeating), string(Forever))), Once),
	}
	if coupon.AmountOff == 0 {
		coupon.PercentOff = c.percent("percent_off")
	} else {
		c.required("currency")
	}
	if coupon.Duration == Repeating {
		c.required("duration_in_months")
		coupon.Months = int(c.number("duration_in_months", 1, 1000))
	}
	if a.coupons.get(coupon.ID) != nil {
		c.reject(refuse("Coupon already exists.").withCode("resource_already_exists").about("id"))
	}
	if c.err != nil {
		return nil, c.err
	}
	return a.coupons.add(coupon.ID, &coupon).wire(c.view), nil
}

// deleteCoupon leaves the discounts that were made from it.
func (a *Account) deleteCoupon(c *call) (any, error) {
	if a.coupons.get(c.id) == nil {
		return nil, noSuch("coupon", c.id)
	}
	a.coupons.remove(c.id)
	for _, code := range a.promotionCodes.rows {
		code.Inactive = code.Inactive || code.Coupon.ID == c.id
	}
	return wireDeleted{ID: c.id, Object: "coupon", Deleted: true}, nil
}

func (a *Account) createPromotionCode(c *call) (any, error) {
	param := cmp.Or(when(c.view.version >= cloverVersion, "promotion[coupon]"), "coupon")
	coupon := a.coupons.get(c.required(param))
	if coupon == nil {
		return nil, cmp.Or[error](c.err, badReference(param, "coupon", c.form.Get(param)))
	}
	code := PromotionCode{ID: a.newID("promo"), Coupon: *coupon}
	code.Code = cmp.Or(c.form.Get("code"), strings.ToUpper(code.ID[len(code.ID)-8:]))
	return a.promotionCodes.add(code.ID, &code).wire(c.view), nil
}

// listPromotionCodes matches a code in any case, as Stripe does.
func (a *Account) listPromotionCodes(c *call) (any, error) {
	return page(c, &a.promotionCodes, func(p *PromotionCode) bool {
		named := !c.form.Has("code") || strings.EqualFold(c.form.Get("code"), p.Code)
		return named && c.allows("coupon", p.Coupon.ID) && c.allows("active", strconv.FormatBool(!p.Inactive))
	}, (*PromotionCode).wire)
}

func (a *Account) createTaxRate(c *call) (any, error) {
	c.required("display_name")
	c.required("inclusive")
	c.oneOf("inclusive", "false")
	rate := TaxRate{ID: a.newID("txr"), Percent: c.percent("percentage")}
	if c.err != nil {
		return nil, c.err
	}
	return a.taxRates.add(rate.ID, &rate).wire(c.view), nil
}
