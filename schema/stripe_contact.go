package schema

// A Contact is a buyer's email and name, as far as an object shows them. It is personal data, and is never logged.
type Contact struct{ Email, Name string }

type wireContact struct {
	Email shownText `json:"email"`
	Name  shownText `json:"name"`
}

func (w wireContact) narrow() Contact { return Contact{Email: string(w.Email), Name: string(w.Name)} }

// customerDetails is what a buyer typed into Checkout. Like any field that is only shown, it may be of the wrong type.
type customerDetails wireContact

func (d *customerDetails) UnmarshalJSON(raw []byte) error {
	if raw[0] != '{' {
		return nil
	}
	return unmarshal(raw, (*wireContact)(d))
}
