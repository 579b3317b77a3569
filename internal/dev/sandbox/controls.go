package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/checkout"
)

const (
	// controlPath and a control's name make its route.
	controlPath = "/v1/sim/"
	// controlTimeout is how long a control may take. One that is cut short goes on in the background.
	controlTimeout = 80 * time.Second

	maxAdvanceDays = 3 * 366
	maxAheadYears  = 100
)

// A Request holds a control's arguments.
type Request struct {
	UserID string `json:"user_id,omitzero"`
	// Plan, Price and Quantity are for subscribe. Either of the first two will do.
	Plan     string `json:"plan,omitzero"`
	Price    string `json:"price,omitzero"`
	Quantity int64  `json:"quantity,omitzero"`
	// Days and Seconds are for advance, and add up.
	Days    int64 `json:"days,omitzero"`
	Seconds int64 `json:"seconds,omitzero"`
}

// A Result says what a control did.
type Result struct {
	Message string `json:"message"`
	// Now is the sandbox's time.
	Now time.Time `json:"now"`
	// Entitlement is the user's afterwards, if the control is about one.
	Entitlement *rules.Entitlement `json:"entitlement"`
}

// A control changes the simulated Stripe and says how, or refuses and changes nothing.
type control struct {
	run       func(*Sandbox, context.Context, Request) (message string, err error)
	aboutUser bool
}

var controls = map[string]control{
	"subscribe": {(*Sandbox).subscribe, true},
	"fail":      {(*Sandbox).fail, true},
	"recover":   {(*Sandbox).recover, true},
	"refund":    {(*Sandbox).refund, true},
	"dispute":   {(*Sandbox).dispute, true},
	"cancel":    {(*Sandbox).cancel, true},
	"advance":   {(*Sandbox).advance, false},
	"reset":     {(*Sandbox).reset, false},
}

func (s *Sandbox) routes() (routes []router.Route) {
	for name, c := range controls {
		routes = append(routes, router.Route{
			Pattern: "POST " + controlPath + name, Role: auth.Server, Timeout: controlTimeout,
			Handler: func(w http.ResponseWriter, r *http.Request) error {
				var request Request
				if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
					return err
				}
				result, err := s.control(r.Context(), c, request)
				if err != nil {
					return err
				}
				return httpjson.JSON(w, http.StatusOK, result)
			},
		})
	}
	return routes
}

// control runs one, and returns once Pawl has applied all that followed.
func (s *Sandbox) control(ctx context.Context, c control, request Request) (result Result, err error) {
	if err := httpjson.CheckID("user_id", request.UserID); err != nil && c.aboutUser {
		return result, err
	}
	s.controlling.Lock()
	defer s.controlling.Unlock()
	// Usage goes first, since the control may end its period.
	if err := cmp.Or(s.settle(ctx), s.service.SettleOverage(ctx), s.begin(ctx)); err != nil {
		return result, err
	}
	if result.Message, err = c.run(s, ctx, request); err != nil {
		return result, err
	}
	s.unsaved.Store(true)
	if err := cmp.Or(s.settle(ctx), s.service.SettleOverage(ctx)); err != nil {
		return result, err
	}
	if err := s.service.AwaitNotices(ctx); err != nil {
		return result, err
	}
	if result.Now = s.Stripe.Now(); c.aboutUser {
		entitlement, err := store.Entitlement(ctx, s.queries, request.UserID)
		result.Entitlement = &entitlement
		return result, err
	}
	return result, nil
}

func refuse(format string, args ...any) error {
	return httpjson.Errorf(http.StatusConflict, "not_possible", format, args...)
}

// subscribe goes through Pawl's checkout, as a buyer would, so it has the same trial and the same guard against paying twice.
func (s *Sandbox) subscribe(ctx context.Context, r Request) (string, error) {
	customers, err := s.customersOf(ctx, r.UserID)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(customers, func(c stripesim.Customer) bool { return c.Declines }) {
		return "", refuse("%s cannot pay, because their payments fail; recover them first", r.UserID)
	}
	page, err := s.Pawl.Checkout(ctx, checkout.Request{
		UserID:      r.UserID,
		Plan:        r.Plan,
		Price:       r.Price,
		Quantity:    rules.OrNil(r.Quantity),
		SuccessURL:  s.PageURL(),
		Replace:     true,
		AllowHidden: true,
	})
	if err != nil {
		return "", err
	}
	if page.Kind != "checkout" {
		return "", refuse("%s already has a subscription; cancel it first, or change it in the portal or through the API", r.UserID)
	}
	session, err := s.Stripe.PayCheckout(*page.SessionID)
	plan := session.Metadata["plan"]
	switch {
	case err != nil:
		return "", err
	case session.Subscription == "":
		return fmt.Sprintf("%s bought %s.", r.UserID, plan), nil
	case session.Order.TrialDays > 0:
		return fmt.Sprintf("%s began a %d-day trial of %s.", r.UserID, session.Order.TrialDays, plan), nil
	}
	return fmt.Sprintf("%s subscribed to %s.", r.UserID, plan), nil
}

func (s *Sandbox) fail(ctx context.Context, r Request) (string, error) {
	return r.UserID + "'s payments fail from now on.", s.setDeclining(ctx, r.UserID, true, "%s's payments fail already")
}

func (s *Sandbox) recover(ctx context.Context, r Request) (string, error) {
	return r.UserID + "'s payments succeed again, and any open invoice of a running subscription is paid.",
		s.setDeclining(ctx, r.UserID, false, "%s's payments are not failing")
}

func (s *Sandbox) setDeclining(ctx context.Context, user string, declines bool, already string) error {
	customers, err := s.customersOf(ctx, user)
	switch {
	case err != nil:
		return err
	case len(customers) == 0:
		return refuse("%s has no card, because they have never subscribed", user)
	case !slices.ContainsFunc(customers, func(c stripesim.Customer) bool { return c.Declines != declines }):
		return refuse(already, user)
	}
	for _, c := range customers {
		if _, err := s.Stripe.SetDeclining(c.ID, declines); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) refund(ctx context.Context, r Request) (string, error) {
	charge, err := s.lastPayment(ctx, r.UserID)
	if err == nil {
		_, err = s.Stripe.Refund(charge.ID, 0)
	}
	return fmt.Sprintf("%s's last payment, of %s, was refunded.", r.UserID, stripesim.Dollars(charge.Amount)), err
}

func (s *Sandbox) dispute(ctx context.Context, r Request) (string, error) {
	charge, err := s.lastPayment(ctx, r.UserID)
	if err != nil {
		return "", err
	}
	dispute, err := s.Stripe.OpenDispute(charge.ID)
	if err == nil {
		_, err = s.Stripe.CloseDispute(dispute.ID, stripesim.DisputeLost)
	}
	return fmt.Sprintf("%s disputed their last payment, of %s, and their bank sided with them.", r.UserID, stripesim.Dollars(charge.Amount)), err
}

func (s *Sandbox) cancel(ctx context.Context, r Request) (string, error) {
	rows, err := s.queries.FindSubscriptions(ctx, r.UserID, "", "")
	if err != nil {
		return "", err
	}
	canceled := false
	for _, row := range rows {
		_, err := s.Stripe.Cancel(row.ID) // It refuses one that has ended, or that it never had.
		canceled = canceled || err == nil
	}
	if !canceled {
		return "", refuse("%s has no subscription to cancel", r.UserID)
	}
	return r.UserID + " canceled, with effect at once.", nil
}

func (s *Sandbox) advance(_ context.Context, r Request) (string, error) {
	const maxSeconds = maxAdvanceDays * int64(day/time.Second)
	seconds := r.Days*int64(day/time.Second) + r.Seconds
	if r.Days < 0 || r.Seconds < 0 || r.Days > maxAdvanceDays || r.Seconds > maxSeconds || seconds < 1 || seconds > maxSeconds {
		return "", httpjson.Invalid("days", "and seconds must add up to between 1 second and %d days; time does not go back, except by a reset", maxAdvanceDays)
	}
	if s.Stripe.Ahead() > maxAheadYears*365*day {
		return "", refuse("the clock is %d years ahead, which is as far as it goes; reset the sandbox", maxAheadYears)
	}
	s.Stripe.Advance(time.Duration(seconds) * time.Second)
	return "It is now " + s.Stripe.Now().Format(time.RFC3339) + ".", nil
}

func (s *Sandbox) reset(ctx context.Context, _ Request) (string, error) {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	err := s.queries.ResetSandbox(ctx)
	const foreignKeyViolation = "23503"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == foreignKeyViolation {
		return "", refuse("the table %s refers to Pawl's rows; empty it first", refusal.TableName)
	}
	if err != nil {
		return "", err
	}
	s.delivered = ""
	s.ahead = 0
	return "Every user is forgotten, and the clock shows the real time.", cmp.Or(s.Stripe.Load(nil), s.Stock(ctx))
}

// customersOf returns the simulated customers that are the user's own, or that their subscriptions bill.
func (s *Sandbox) customersOf(ctx context.Context, user string) (customers []stripesim.Customer, err error) {
	ids, err := s.queries.ListCustomerIDsOfUser(ctx, user)
	for _, id := range ids {
		if customer := s.Stripe.Customer(id); customer.ID != "" {
			customers = append(customers, customer)
		}
	}
	return customers, err
}

// lastPayment returns the user's newest successful charge, unless it has gone back already.
func (s *Sandbox) lastPayment(ctx context.Context, user string) (stripesim.Charge, error) {
	customers, customersErr := s.customersOf(ctx, user)
	purchases, err := store.Purchases(ctx, s.queries, []string{user})
	if err = cmp.Or(customersErr, err); err != nil {
		return stripesim.Charge{}, err
	}
	intents := map[string]bool{} // A purchase may have no customer.
	for _, purchase := range purchases[user] {
		intents[purchase.PaymentIntent] = true
	}
	var last stripesim.Charge
	for _, charge := range s.Stripe.Charges() {
		theirs := intents[charge.PaymentIntent] || slices.ContainsFunc(customers, func(c stripesim.Customer) bool { return c.ID == charge.Customer })
		if theirs && charge.Status == stripesim.ChargeSucceeded && !charge.Created.Before(last.Created) {
			last = charge
		}
	}
	switch {
	case last.ID == "":
		return last, refuse("%s has never paid", user)
	case last.AmountRefunded == last.Amount || last.Dispute != "":
		return last, refuse("%s's last payment has gone back already", user)
	}
	return last, nil
}
