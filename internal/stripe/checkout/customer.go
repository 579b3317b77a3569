package checkout

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// Stripe's limits for a customer.
const (
	maxCustomerEmail = 512
	maxCustomerName  = 256
)

// A CustomerRequest is the body of PUT /v1/users/{id}/customer. A nil field stays as it is, and an empty one is cleared.
type CustomerRequest struct {
	Email *string `json:"email"`
	Name  *string `json:"name"`
	// Replace expires an open Checkout that would make a customer of its own.
	Replace bool `json:"replace"`
}

// A Customer is a user's Stripe customer.
type Customer struct {
	ID    string  `json:"customer_id"`
	Email *string `json:"email"`
	Name  *string `json:"name"`
}

func (r CustomerRequest) params() (url.Values, error) {
	params := url.Values{}
	if r.Email != nil {
		email := strings.TrimSpace(*r.Email)
		wellFormed := isEmail(email) && isLine(email, maxCustomerEmail)
		if email != "" && !wellFormed {
			return nil, httpjson.Invalid("email", "is not an email address")
		}
		params.Set("email", email)
	}
	if r.Name != nil {
		name := strings.TrimSpace(*r.Name)
		if !isLine(name, maxCustomerName) {
			return nil, httpjson.Invalid("name", "must be one line of at most %d characters", maxCustomerName)
		}
		params.Set("name", name)
	}
	return params, nil
}

func isLine(text string, most int) bool {
	return utf8.RuneCountInString(text) <= most && !strings.ContainsFunc(text, unicode.IsControl)
}

// SetCustomer gives a user's own customer a name and an email. If they have none, it makes one.
func (g *Guard) SetCustomer(ctx context.Context, user string, request CustomerRequest) (customer Customer, err error) {
	params, err := request.params()
	if err != nil {
		return Customer{}, err
	}
	ctx, cancel := stripeapi.OutliveCaller(ctx)
	defer cancel()
	policy, err := g.Policy(ctx)
	if err != nil {
		return Customer{}, err
	}
	c := &customerRequest{slot: slot{Guard: g, user: user}, policy: policy, params: params, replace: request.Replace}
	err = c.untilSettled(ctx, func(last session) (err error) {
		customer, err = c.updateOwn(ctx)
		if errors.Is(err, errNoCustomer) {
			return c.provide(ctx, last)
		}
		return err
	})
	return customer, err
}

// A customerRequest is one PUT /v1/users/{id}/customer while it is being answered.
type customerRequest struct {
	slot
	policy  *rules.Policy
	params  url.Values
	replace bool
}

// updateOwn changes the customer that the portal would show, or returns errNoCustomer.
func (c *customerRequest) updateOwn(ctx context.Context) (Customer, error) {
	customers, err := c.ownCustomers(ctx, c.user)
	if err != nil {
		return Customer{}, err
	}
	for _, id := range customers {
		fetched, err := c.update(ctx, id)
		if errors.Is(err, errNotOwner) || stripeapi.NotFound(err) {
			continue
		}
		if err != nil {
			return Customer{}, err
		}
		event, err := fetched.Decode()
		if event.Customer == nil {
			return Customer{}, cmp.Or(err, errors.New("what came from Stripe is not a customer"))
		}
		contact := event.Customer.Contact
		return Customer{ID: id, Email: rules.OrNil(contact.Email), Name: rules.OrNil(contact.Name)}, c.Apply(ctx, fetched)
	}
	return Customer{}, errNoCustomer
}

func (c *customerRequest) update(ctx context.Context, id string) (schema.Fetched, error) {
	if err := c.CheckOwner(ctx, c.policy, c.user, id); err != nil {
		return schema.Fetched{}, err
	}
	return c.stripe.UpdateCustomer(ctx, id, c.params)
}

// provide takes one step towards the user having a customer. After it, the slot must be read again.
func (c *customerRequest) provide(ctx context.Context, last session) error {
	if last.State == stateOpen {
		return cmp.Or(c.close(ctx, last), errSlotChanged)
	}
	call := session{ExpiresAt: c.now(), Params: c.creationParams().Encode()}
	if err := c.take(ctx, last, &call); err != nil {
		return err
	}
	err := c.createCustomer(ctx, call)
	if stripeapi.Status(err) == http.StatusInternalServerError && !c.retriedAfter500 {
		c.retriedAfter500 = true
		return errSlotChanged
	}
	return cmp.Or(err, errSlotChanged)
}

// close frees the slot of an open session, which makes a customer when it is paid. It may turn out to have done so.
func (c *customerRequest) close(ctx context.Context, open session) error {
	closed, err := c.refresh(ctx, open)
	switch {
	case closed || err != nil:
		return err
	case !c.replace:
		return checkoutOpen(open)
	}
	return c.expire(ctx, open)
}

func (c *customerRequest) creationParams() url.Values {
	params := url.Values{}
	for name := range c.params {
		setDefault(params, name, c.params.Get(name))
	}
	for _, key := range userKeys(c.policy) {
		params.Set("metadata["+key+"]", c.user)
	}
	return params
}
