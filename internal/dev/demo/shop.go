package demo

import (
	"context"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"
)

const shopPath = "/shop"

//go:embed shop.html
var shopSource string

var shopPage = template.Must(template.New("shop").Parse(shopSource))

func (d *Demo) shopURL() string { return d.config.StripeURL + shopPath }

// visitor is the user who sits at the browser.
func (d *Demo) visitor() string { return userPrefix + "you-" + d.run }

// openShop serves a pricing page that is also the success page, and returns a Checkout that leads to it.
func (d *Demo) openShop(ctx context.Context) (checkoutURL string, err error) {
	d.site.HandleFunc("GET "+shopPath, d.showShop)
	d.site.HandleFunc("POST "+shopPath, d.buyInShop)
	_, checkoutURL, err = d.pawl.buy(ctx, d.visitor(), d.offers[0].plan, d.shopURL())
	return checkoutURL, err
}

func (d *Demo) showShop(w http.ResponseWriter, r *http.Request) {
	method, path := http.MethodGet, "/v1/users/"+d.visitor()+"/entitlement"
	if session := r.FormValue("session"); session != "" {
		method, path = http.MethodPost, "/v1/checkout/"+url.PathEscape(session)+"/sync"
	}
	answer, err := d.pawl.call(r.Context(), method, path, nil)
	entitlement := jsontext.Value(answer)
	if err == nil {
		err = entitlement.Indent(jsontext.WithIndent("  "))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	page := struct {
		Plans       []string
		Entitlement string
	}{Entitlement: string(entitlement)}
	for _, offer := range d.offers {
		page.Plans = append(page.Plans, offer.plan)
	}
	w.Header().Set("Cache-Control", "no-store")
	_ = shopPage.Execute(w, page) // A visitor who has gone cannot be told.
}

func (d *Demo) buyInShop(w http.ResponseWriter, r *http.Request) {
	_, next, err := d.pawl.buy(r.Context(), d.visitor(), r.PostFormValue("plan"), d.shopURL())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}
