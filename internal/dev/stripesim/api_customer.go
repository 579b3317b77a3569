package stripesim

import (
	"cmp"
	"net/mail"
	"strings"
)

// Stripe's test payment methods that do not simply work. Any other does.
const (
	decliningCard      = "pm_card_chargeCustomerFail"
	authenticatingCard = "pm_card_authenticationRequired"
	bankAccount        = "pm_usBankAccount"
)

func (a *Account) createCustomer(c *call) (any, error) {
	customer := Customer{Clock: c.optional("test_clock", 5000)}
	if customer.Clock != "" && a.clocks.get(customer.Clock) == nil {
		c.reject(badReference("test_clock", "test clock", customer.Clock))
	}
	c.editCustomer(&customer)
	if c.err != nil {
		return nil, c.err
	}
	return a.addCustomer(customer).wire(c.view), nil
}

func (a *Account) updateCustomer(c *call, customer *Customer) error {
	if customer.Deleted {
		return noSuch("customer", customer.ID)
	}
	next := *customer
	c.editCustomer(&next)
	if c.err != nil {
		return c.err
	}
	if customerChanges(*customer, next) != (wireCustomerChanges{}) {
		a.emitChange("customer.updated", *customer, next)
	}
	*customer = next
	return nil
}

func (c *call) editCustomer(customer *Customer) {
	if c.form.Has("email") {
		customer.Email = c.email("email")
	}
	if c.form.Has("name") {
		customer.Name = c.clearable("name", 256)
	}
	if c.form.Has("balance") {
		credit := -c.number("balance", -maxAmount, maxAmount)
		customer.Granted += credit - customer.Credit
		customer.Credit = credit
	}
	if method := c.form.Get("invoice_settings[default_payment_method]"); method != "" {
		customer.HasCard = true
		customer.Declines = strings.HasPrefix(method, decliningCard)
		customer.NeedsAction = strings.HasPrefix(method, authenticatingCard)
		customer.PaysByDebit = strings.HasPrefix(method, bankAccount)
	}
	customer.Metadata = c.editedMetadata(customer.Metadata)
}

func (c *call) email(name string) string {
	email := c.clearable(name, 512)
	if _, err := mail.ParseAddress(email); email != "" && err != nil {
		c.reject(refuse("Invalid email address: %s", email).withCode("email_invalid").about(name))
	}
	return email
}

// attachPaymentMethod stores nothing: the new id begins with the test method's name, which says how it behaves.
func (a *Account) attachPaymentMethod(c *call) (any, error) {
	customer, err := a.existingCustomer(c.required("customer"))
	if err != nil {
		return nil, cmp.Or(c.err, err)
	}
	return wirePaymentMethod{ID: a.newID(c.id), Object: "payment_method", Customer: customer.ID}, nil
}

// createSetupIntent saves a bank account with its mandate, and like attachPaymentMethod stores nothing.
func (a *Account) createSetupIntent(c *call) (any, error) {
	c.required("confirm")
	c.required("mandate_data[customer_acceptance][type]")
	method := c.required("payment_method")
	_, err := a.existingCustomer(c.required("customer"))
	return wireSetupIntent{ID: a.newID("seti"), Object: "setup_intent", Method: a.newID(method), Status: "succeeded"}, cmp.Or(c.err, err)
}

type wireSetupIntent struct {
	ID     string `json:"id"`
	Object string `json:"object"`
	Method string `json:"payment_method"`
	Status string `json:"status"`
}

type wirePaymentMethod struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Customer string `json:"customer"`
}
