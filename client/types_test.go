package client_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/pawl/pawl/client"
)

// The Go types are written by hand, so this holds their fields to those of the OpenAPI file.
func TestTheTypesHaveTheAPIsFields(t *testing.T) {
	t.Parallel()
	spec := must(openapi3.NewLoader().LoadFromFile("../schema/openapi.yaml"))
	named := func(name string) *openapi3.Schema { return spec.Components.Schemas[name].Value }
	operation := func(route string) *openapi3.Operation {
		method, path, _ := strings.Cut(route, " ")
		return spec.Paths.Value(path).GetOperation(method)
	}
	body := func(route string) *openapi3.Schema {
		return operation(route).RequestBody.Value.Content.Get("application/json").Schema.Value
	}
	answer := func(route string) *openapi3.Schema {
		return operation(route).Responses.Status(200).Value.Content.Get("application/json").Schema.Value
	}
	for goType, schema := range map[reflect.Type]*openapi3.Schema{
		reflect.TypeFor[client.Billing]():        named("Billing"),
		reflect.TypeFor[client.Preview]():        named("Preview"),
		reflect.TypeFor[client.Cancellation]():   body("POST /v1/users/{id}/subscription/cancel"),
		reflect.TypeFor[client.ChangeNotice]():   named("ChangeNotice").Properties["data"].Value,
		reflect.TypeFor[client.PaymentNotice]():  named("PaymentNotice").Properties["data"].Value,
		reflect.TypeFor[client.TrialNotice]():    named("TrialNotice").Properties["data"].Value,
		reflect.TypeFor[client.AccessNotice]():   named("AccessNotice").Properties["data"].Value,
		reflect.TypeFor[client.FindingNotice]():  named("FindingNotice").Properties["data"].Value,
		reflect.TypeFor[client.Change]():         named("Change"),
		reflect.TypeFor[client.Grant]():          named("Grant"),
		reflect.TypeFor[client.Order]():          named("Order"),
		reflect.TypeFor[client.Subscription]():   named("Subscription"),
		reflect.TypeFor[client.Team]():           named("Team"),
		reflect.TypeFor[client.Usage]():          named("Usage"),
		reflect.TypeFor[client.WorkDay]():        named("WorkDay"),
		reflect.TypeFor[client.ManualGrant]():    body("PUT /v1/users/{id}/grants/{key}"),
		reflect.TypeFor[client.Protection]():     body("PUT /v1/subscriptions/{id}/protection"),
		reflect.TypeFor[client.Catalog]():        answer("GET /v1/plans"),
		reflect.TypeFor[client.Checkout]():       answer("POST /v1/checkout"),
		reflect.TypeFor[client.TaskResult]():     answer("GET /v1/users/{id}/task-requests/{request_id}"),
		reflect.TypeFor[client.TaskSuggestion](): answer("GET /v1/users/{id}/task-suggestions").Properties["suggestions"].Value,
	} {
		compareFields(t, goType, schema)
	}
}

// compareFields also compares the structs that the fields hold.
func compareFields(t *testing.T, goType reflect.Type, schema *openapi3.Schema) {
	for goType.Kind() == reflect.Pointer || goType.Kind() == reflect.Slice {
		goType = goType.Elem()
	}
	if schema.Items != nil {
		schema = schema.Items.Value
	}
	if len(schema.OneOf) > 0 { // An object, or null.
		schema = schema.OneOf[0].Value
	}
	if len(schema.Properties) == 0 {
		return
	}
	var names []string
	for _, field := range reflect.VisibleFields(goType) {
		if field.Anonymous {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if names = append(names, name); schema.Properties[name] != nil {
			compareFields(t, field.Type, schema.Properties[name].Value)
		}
	}
	if want := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(slices.Sorted(slices.Values(names)), want) {
		t.Errorf("%s has the fields %v, and the API has %v", goType, names, want)
	}
}
