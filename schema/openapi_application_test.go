package schema_test

import "github.com/pawl/pawl/internal/testkit/scenario"

func (c *contract) usageAndTeams() {
	c.pawl.Deliver(scenario.Snapshot{ID: "sub_team", Customer: "cus_team", User: "team", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_team"))
	c.pawl.Settle()
	c.expect(200, "POST /v1/users/team/usage/monthly", `{"amount": 2, "id": "a"}`)
	c.expect(200, "POST /v1/users/team/usage/monthly", `{}`)
	c.expect(200, "POST /v1/users/team/usage/monthly", `{"amount": -1, "gives_back": "a", "done": true}`)
	c.expect(409, "POST /v1/users/team/usage/monthly", `{"amount": 3, "id": "a"}`)
	c.expect(404, "POST /v1/users/team/usage/nothing", "")
	c.expect(200, "GET /v1/users/team/usage/monthly", "")
	c.expect(404, "GET /v1/users/team/usage/nothing", "")
	c.expect(200, "PUT /v1/users/team/grants/deal", `{"limits": {"monthly": "unlimited"}, "while_plan": "pro", "until": null}`)
	c.expect(200, "GET /v1/users/team/usage", "")

	c.expect(200, "PUT /v1/users/team/members/bo", `{"role": "editor"}`)
	c.expect(200, "GET /v1/users/team/members?limit=1", "")
	c.expect(200, "GET /v1/users/team/entitlement", "", "Authorization", c.pawl.Bearer("bo"))
	c.expect(200, "GET /v1/users/team/members/bo", "")
	c.expect(204, "DELETE /v1/users/team/members/bo", "")
	c.expect(404, "GET /v1/users/team/members/bo", "")
	c.expect(409, "DELETE /v1/users/team/members/team", "")
	c.expect(200, "POST /v1/entitlements", `{"user_ids": ["team", "bo"]}`)
}
