package convergence

import (
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

const day = 24 * time.Hour

// The settings that the Pawl under test must run with. They are its defaults.
const (
	leeway = day
	grace  = 7 * day
)

// Plans is the plans file that the Pawl under test must run with. Every unit of a plan is a seat, and every
// unit of an add-on counts in a limit of the add-on's name, so an entitlement's limits show its quantities.
const Plans = `default_plan: free
other_prices: ignore
plans:
  pro: {prices: [prod_pro], per_unit: {seats: 1}}
  team: {prices: [prod_team], per_unit: {seats: 1}}
  lifetime: {prices: [prod_lifetime], one_time: forever, per_unit: {seats: 1}}
  pass: {prices: [prod_pass], one_time: 30d, per_unit: {seats: 1}}
  basic: {prices: [prod_basic], per_unit: {seats: 1}}
  free: {limits: {seats: 0}}
add_ons:
  storage: {prices: [prod_storage], per_unit: {storage: 1}}
  support: {prices: [prod_support], per_unit: {support: 1}}
  boost: {prices: [prod_boost], one_time: 10d, per_unit: {boost: 1}}
`

const (
	freePlan = "free"
	seats    = "seats"
)

// forever is how Pawl writes a deadline that never comes.
var forever = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

var (
	plans  = []string{freePlan, "basic", "pass", "lifetime", "team", "pro"} // The best last.
	addOns = []string{"storage", "support", "boost"}
	// lasts says how long each one-time purchase lasts. A lifetime has no end.
	lasts = map[string]time.Duration{"pass": 30 * day, "boost": 10 * day}
)

var prices = []stripesim.Price{
	{ID: "price_basic_month", Product: "prod_basic", Amount: 900, Interval: stripesim.Monthly},
	{ID: "price_pro_month", Product: "prod_pro", Amount: 2900, Interval: stripesim.Monthly},
	{ID: "price_basic_year", Product: "prod_basic", Amount: 9000, Interval: stripesim.Yearly},
	{ID: "price_pro_year", Product: "prod_pro", Amount: 29000, Interval: stripesim.Yearly},
	{ID: "price_team_month", Product: "prod_team", Tiers: []stripesim.Tier{{UpTo: 3, Amount: 2500, Flat: 300}, {Amount: 2100}}, Interval: stripesim.Monthly},
	{ID: "price_team_year", Product: "prod_team", Tiers: []stripesim.Tier{{UpTo: 3, Amount: 25000, Flat: 3000}, {Amount: 21000}}, Interval: stripesim.Yearly},
	{ID: "price_storage_month", Product: "prod_storage", Amount: 500, Interval: stripesim.Monthly},
	{ID: "price_support_year", Product: "prod_support", Amount: 12000, Interval: stripesim.Yearly},
	{ID: "price_lifetime", Product: "prod_lifetime", Amount: 49000, Interval: stripesim.OneTime},
	{ID: "price_pass", Product: "prod_pass", Amount: 1900, Interval: stripesim.OneTime},
	{ID: "price_pass_free", Product: "prod_pass", Interval: stripesim.OneTime},
	{ID: "price_boost", Product: "prod_boost", Amount: 300, Interval: stripesim.OneTime},
	// The same Stripe account sells these as well. The plans file does not list them.
	{ID: "price_newsletter_month", Product: "prod_newsletter", Amount: 400, Interval: stripesim.Monthly},
	{ID: "price_calls_month", Product: "prod_calls", Amount: 2, Meter: callsMeter, Interval: stripesim.Monthly},
	{ID: "price_mug", Product: "prod_mug", Amount: 1500, Interval: stripesim.OneTime},
}

const callsMeter = "calls"

var coupons = []stripesim.Coupon{
	{ID: "half", PercentOff: 50},
	{ID: "half-once", PercentOff: 50, Duration: stripesim.Once},
	{ID: "free-once", PercentOff: 100, Duration: stripesim.Once},
	{ID: "ten-dollars", AmountOff: 1000},
}

// productOf returns the name of the plan, add-on or other product that a price sells.
func productOf(price stripesim.Price) string { return strings.TrimPrefix(price.Product, "prod_") }

func priceByID(id string) stripesim.Price {
	return prices[slices.IndexFunc(prices, func(p stripesim.Price) bool { return p.ID == id })]
}

func recurringPrice(product string, interval stripesim.Interval) string {
	return "price_" + product + "_" + string(interval)
}

// rank is greater for a better plan, and negative for anything that is no plan.
func rank(product string) int { return slices.Index(plans, product) }

func isPlan(product string) bool { return rank(product) >= 0 }

// slots are the limits in which a user's units show: seats for any plan, and one for each add-on.
var slots = append([]string{seats}, addOns...)

func slotOf(item stripesim.Item) string { return slotFor(productOf(item.Price)) }

func slotFor(product string) string {
	if isPlan(product) {
		return seats
	}
	return product
}

// yearlyCost returns what a year of an item costs at its list price.
func yearlyCost(item stripesim.Item) int64 {
	if item.Quantity == 0 {
		return 0
	}
	cost := item.Price.Cost(item.Quantity)
	if item.Price.Interval == stripesim.Monthly {
		return 12 * cost
	}
	return cost
}

// yardsticks are about a month's list price of each product. They put holdings of different plans in order.
var yardsticks = map[string]stripesim.Price{
	"basic": priceByID("price_basic_month"), "pass": priceByID("price_pass"), "lifetime": {Amount: 2000},
	"team": priceByID("price_team_month"), "pro": priceByID("price_pro_month"),
	"storage": priceByID("price_storage_month"), "support": {Amount: 1000}, "boost": {Amount: 900},
}

func (h holding) worth() int64 {
	if h.quantity == 0 {
		return 0
	}
	return yardsticks[h.product].Cost(h.quantity)
}

// planItem returns the item that sells a subscription's plan. No simulated subscription has two.
func planItem(s stripesim.Subscription) (item stripesim.Item, ok bool) {
	item = itemIn(s, seats)
	return item, item.ID != ""
}

// newAccount returns a simulated Stripe that has all the prices and coupons.
func newAccount(seed uint64, start time.Time) *stripesim.Account {
	stripe := stripesim.New(stripesim.Config{Seed: seed, Start: start})
	for _, price := range prices {
		stripe.AddPrice(price)
	}
	for _, coupon := range coupons {
		stripe.AddCoupon(coupon)
	}
	return stripe
}
