package stripesim

import (
	"cmp"
	"maps"
	"time"
)

// Metadata is the set of keys and values that an application attaches to an object.
type Metadata map[string]string

// Customer is someone who is billed.
type Customer struct {
	ID          string
	Email       string
	Name        string
	Clock       string // The id of their [TestClock], if they have one.
	Metadata    Metadata
	Credit      int64 // Their balance, which later invoices use up. It is negative if they owe.
	Granted     int64 // How much of that balance, used or not, the merchant gave by hand.
	Declines    bool  // Their saved card fails whenever Stripe charges it by itself.
	PaysByDebit bool  // A change made through the API is collected from their bank account, which takes days.
	NeedsAction bool  // Their bank asks for 3-D Secure whenever Stripe charges them by itself.
	NoAddress   bool  // Stripe Tax cannot place them, so their renewals cannot be finalized.
	HasCard     bool  // A payment method was set through the API.
	Deleted     bool
	Created     time.Time

	Subscriptions []string
}

// AddCustomer stores a customer. An empty ID is generated.
func (a *Account) AddCustomer(customer Customer) Customer {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.addCustomer(customer)
}

// Customer returns the customer with that id, or the zero value.
func (a *Account) Customer(id string) Customer { return snapshot(a, &a.customers, id) }

// Customers returns every customer, oldest first.
func (a *Account) Customers() []Customer { return snapshots(a, &a.customers) }

// SetCustomerMetadata replaces a customer's metadata.
func (a *Account) SetCustomerMetadata(id string, metadata Metadata) (Customer, error) {
	return step(a, &a.customers, id, func(c *Customer) error {
		if c.Deleted {
			return noSuch("customer", id)
		}
		before := *c
		c.Metadata = maps.Clone(metadata)
		if !maps.Equal(before.Metadata, c.Metadata) {
			a.emitChange("customer.updated", before, *c)
		}
		return nil
	})
}

// GrantCredit adds to a customer's balance. A negative amount is added to their next invoice.
func (a *Account) GrantCredit(id string, cents int64) (Customer, error) {
	return step(a, &a.customers, id, func(c *Customer) error {
		before := *c
		c.Credit += cents
		c.Granted += cents
		a.emitChange("customer.updated", before, *c)
		return nil
	})
}

// DeleteCustomer deletes a customer, which cancels their subscriptions at once.
func (a *Account) DeleteCustomer(id string) (Customer, error) {
	return step(a, &a.customers, id, a.deleteOnce)
}

func (a *Account) deleteOnce(c *Customer) error {
	if c.Deleted {
		return noSuch("customer", c.ID)
	}
	a.deleteCustomer(c)
	return nil
}

func (a *Account) deleteCustomer(c *Customer) {
	for _, id := range c.Subscriptions {
		if s := a.subscriptions.get(id); !s.Ended() {
			a.end(s, a.now(), CancellationRequested)
		}
	}
	a.emit("customer.deleted", *c)
	c.Deleted = true
}

func (a *Account) addCustomer(c Customer) *Customer {
	c.ID = cmp.Or(c.ID, a.newID("cus"))
	c.Metadata = maps.Clone(c.Metadata)
	c.Created = a.now()
	a.emit("customer.created", c)
	return a.customers.add(c.ID, &c)
}

func (a *Account) existingCustomer(id string) (*Customer, error) {
	c := a.customers.get(id)
	if c == nil || c.Deleted {
		return nil, badReference("customer", "customer", id)
	}
	return c, nil
}
