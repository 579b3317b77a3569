package stripesim

import "github.com/go-json-experiment/json/jsontext"

type wireCustomer struct {
	ID       string         `json:"id"`
	Object   string         `json:"object"`
	Balance  int64          `json:"balance"`
	Created  stamp          `json:"created"`
	Email    text           `json:"email"`
	Livemode bool           `json:"livemode"`
	Metadata Metadata       `json:"metadata"`
	Name     text           `json:"name"`
	Clock    text           `json:"test_clock"`
	Rest     jsontext.Value `json:",embed"`
}

type wireDeleted struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

type wireCustomerChanges struct {
	Balance  *int64           `json:"balance,omitzero"`
	Email    *text            `json:"email,omitzero"`
	Metadata *map[string]text `json:"metadata,omitzero"`
	Name     *text            `json:"name,omitzero"`
}

func customerChanges(before, after Customer) wireCustomerChanges {
	return wireCustomerChanges{
		Balance: was(-before.Credit, -after.Credit), Email: was(text(before.Email), text(after.Email)),
		Metadata: metadataChanges(before.Metadata, after.Metadata), Name: was(text(before.Name), text(after.Name)),
	}
}

func (c Customer) wire(v view) any {
	if c.Deleted {
		return wireDeleted{ID: c.ID, Object: "customer", Deleted: true}
	}
	return wireCustomer{
		ID: c.ID, Object: "customer", Balance: -c.Credit, Created: stampOf(c.Created), Email: text(c.Email), Livemode: v.live,
		Metadata: c.Metadata, Name: text(c.Name), Clock: text(c.Clock), Rest: v.rest(restOfCustomer),
	}
}

func (c Customer) identity() (id, kind, collection string) { return c.ID, "customer", "customers" }
