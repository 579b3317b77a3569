openapi: 3.1.0
info:
  title: Pawl
  version: "1"
  description: |
    Stripe entitlements and task timelines. Times are RFC 3339 in UTC. An answer may gain fields.
    An error is a problem document with a stable `code`. A request's body is at most 64 KiB unless
    its route says otherwise, and a field that the route does not know is refused.
    The pages under /console are for people, and are no part of this contract.
servers:
  - url: http://127.0.0.1:8081
    description: The private listener. With --public-api, the public one serves /v1 too.
security:
  - token: []
tags:
  - {name: Billing}
  - {name: Checkout}
  - {name: Usage}
  - {name: Teams}
  - {name: Tasks}
  - {name: Operations}

paths:
  /webhooks/stripe:
    servers:
      - {url: "http://127.0.0.1:8080", description: The public listener.}
    post:
      operationId: receiveStripeEvent
      tags: [Billing]
      summary: Take an event from Stripe
      description: The answer to `checkout.session.completed` waits for its effect, for 2 seconds at most.
      security: [{stripeSignature: []}]
      requestBody:
        required: true
        description: A snapshot or thin event of any API version, at most 1 MiB.
        content: {application/json: {schema: {type: object}}}
      responses:
        "200":
          description: The event is on disk.
          content:
            application/json:
              schema: {type: object, required: [received], properties: {received: {type: boolean}}}
        "400":
          description: "`missing_signature`, `bad_signature`, `stale_signature`, `future_signature`, `not_an_event` or `unreadable_body`."
          content: &problem {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "413": {$ref: "#/components/responses/TooLarge"}
        "503": {$ref: "#/components/responses/NotStored"}

  /v1/stripe-events/{id}:
    get:
      operationId: getStripeEvent
      tags: [Billing]
      summary: What became of an event
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200":
          description: The event has been consumed.
          content:
            application/json:
              schema:
                type: object
                required: [id, type, outcome, detail]
                properties:
                  id: {type: string}
                  type: {type: string}
                  outcome: {$ref: "#/components/schemas/Outcome"}
                  detail: {type: string, description: The reason for any outcome but applied.}
        "404": {description: "`not_found`: it has not been consumed.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/entitlement:
    get:
      operationId: getEntitlement
      tags: [Billing]
      summary: What a user may do
      security: &tokenOrJWT [{token: []}, {jwt: []}]
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: If-None-Match, in: header, description: The ETag of an earlier answer., schema: {type: string}}
      responses:
        "304": {description: The entitlement is as it was in the answer with that ETag.}
        "200":
          description: An unknown user has no access, and the reason `none`. The JWT of a member of the user's team gets only the access fields.
          headers: {ETag: {description: Changes whenever the answer does., schema: {type: string}}}
          content:
            application/json:
              schema: {anyOf: [$ref: "#/components/schemas/Entitlement", $ref: "#/components/schemas/Access"]}
        default: {$ref: "#/components/responses/Error"}

  /v1/entitlements:
    post:
      operationId: listEntitlements
      tags: [Billing]
      summary: Many users' entitlements, at one moment
      requestBody:
        required: true
        description: At most 2 MiB.
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [user_ids]
              properties: {user_ids: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/ID"}}}
      responses:
        "200":
          description: One for each id, in the same order.
          content:
            application/json:
              schema: {type: object, required: [entitlements], properties: {entitlements: {type: array, items: {$ref: "#/components/schemas/Entitlement"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/usage:
    get:
      operationId: getUsage
      tags: [Usage]
      summary: How much of each limit a user has used
      security: *tokenOrJWT
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200":
          description: Every limit in the plans file but `seats`, by name. `allowed` says whether one more use would be.
          content:
            application/json:
              schema: {type: object, required: [usage], properties: {usage: {type: object, additionalProperties: {$ref: "#/components/schemas/Usage"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/usage/{limit}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: limit, in: path, required: true, description: The name of any limit but `seats`., schema: {$ref: "#/components/schemas/ID"}}
    get:
      operationId: getUsageHistory
      tags: [Usage]
      summary: What a user counted in each window of the last 13 months
      security: *tokenOrJWT
      responses:
        "200":
          description: The windows in which something was counted, the newest first.
          content:
            application/json:
              schema: {type: object, required: [windows], properties: {windows: {type: array, items: {$ref: "#/components/schemas/UsageWindow"}}}}
        "404": {description: "`not_found`: no plan or add-on has this limit.", content: *problem}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: consume
      tags: [Usage]
      summary: Count a use, if the limit allows it
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/Use"}}}
      responses:
        "200":
          description: The figures after the use. A refusal has `allowed` false, and counts nothing.
          content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}
        "404": {description: "`not_found`: no plan or add-on has this limit.", content: *problem}
        "409": {description: "`id_reused`: this id was counted with another amount.", content: *problem}
        "503": {description: "`busy`: nothing was counted. `unavailable`: the use may have been counted, so send it again only with an `id`.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/members:
    get:
      operationId: listMembers
      tags: [Teams]
      summary: A team's members and seats
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: after, in: query, description: The `next` of an earlier answer., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The members in the order of their ids, the owner among them.
          content: {application/json: {schema: {$ref: "#/components/schemas/Team"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/members/{member}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: member, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    get:
      operationId: getMember
      tags: [Teams]
      summary: A member's role, and whether they have a seat
      responses:
        "200":
          description: The user is a member, or the owner.
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        "404": {description: "`no_member`: the user is not a member.", content: *problem}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putMember
      tags: [Teams]
      summary: Add a member, or change their role
      description: It makes the workspace if there is none. The owner is always admitted, and stays `admin`.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                role: {type: string, maxLength: 255, description: "Without it, a newcomer is a `member` and anyone else keeps their role."}
      responses:
        "200":
          description: The user is a member.
          content: {application/json: {schema: {$ref: "#/components/schemas/Member"}}}
        "409": {description: "`no_seat`: every seat is taken.", content: *problem}
        "503": {description: "`busy` or `unavailable`. Trying again is safe.", content: *problem}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeMember
      tags: [Teams]
      summary: Free a member's seat
      responses:
        "204": {description: The user is not a member.}
        "409": {description: "`is_owner`: an owner cannot leave their own team.", content: *problem}
        "503": {description: "`busy` or `unavailable`. Trying again is safe.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/erasure:
    post:
      operationId: erase
      tags: [Billing]
      summary: Erase a user's personal data
      description: It waits for up to 7 seconds. Repeating it is safe.
      parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/note"]
      responses:
        "200":
          description: The request is stored.
          content:
            application/json:
              schema:
                type: object
                required: [user_id, done]
                properties:
                  user_id: {type: string}
                  done: {type: boolean, description: "If false, Pawl goes on with it."}
        "409": {description: "`still_billed`: cancel the user's subscriptions first.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/grants:
    get:
      operationId: listGrants
      tags: [Billing]
      summary: All that a user's entitlement is made from
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200":
          description: The grants, ended ones too, with the latest deadline first.
          content:
            application/json:
              schema: {type: object, required: [grants], properties: {grants: {type: array, items: {$ref: "#/components/schemas/Grant"}}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/grants/{key}:
    parameters:
      - $ref: "#/components/parameters/id"
      - {name: key, in: path, required: true, description: Your own name for the grant., schema: {$ref: "#/components/schemas/ID"}}
      - $ref: "#/components/parameters/note"
    put:
      operationId: putGrant
      tags: [Billing]
      summary: Give a user a plan, an add-on, or limits and features of their own
      description: It replaces the manual grant with the same key. A user can have 1,000.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [until]
              properties:
                plan: {type: string, description: The name of a plan or an add-on. Give this or else `limits` and `features`.}
                limits:
                  type: object
                  description: They replace the plan's, up or down. The newest grant wins for each name.
                  additionalProperties: {anyOf: [{type: number, minimum: 0}, {type: string, enum: [unlimited]}]}
                features: {type: object, additionalProperties: {type: boolean}, description: "True gives one, and false takes the plan's away."}
                while_plan: {type: string, description: The plan that must be in effect for `limits` and `features` to apply.}
                until: {type: [string, "null"], format: date-time, description: Null for no end.}
                quantity: {type: integer, minimum: 0, maximum: 1000000000, default: 1}
                note: {type: string, maxLength: 1000}
      responses:
        "200":
          description: The grant is in effect.
          content: {application/json: {schema: {$ref: "#/components/schemas/Grant"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteGrant
      tags: [Billing]
      summary: Take a manual grant back
      responses:
        "204": {description: The user has no manual grant with this key.}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/billing:
    get:
      operationId: getBilling
      tags: [Billing]
      summary: What a billing page shows
      description: It needs no API key, and works while Stripe is down. An unknown user has no subscription.
      security: *tokenOrJWT
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200":
          description: The user's billing.
          content: {application/json: {schema: {$ref: "#/components/schemas/Billing"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/invoices:
    get:
      operationId: listInvoices
      tags: [Billing]
      summary: The invoices of a user's own Stripe customers
      description: It makes no call to Stripe.
      security: *tokenOrJWT
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: after, in: query, description: The `next` of an earlier answer., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
      responses:
        "200":
          description: The newest first.
          content:
            application/json:
              schema:
                type: object
                required: [invoices, next]
                properties:
                  invoices: {type: array, items: {$ref: "#/components/schemas/Invoice"}}
                  next: {type: [string, "null"], description: Null on the last page.}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/subscription/cancel:
    post:
      operationId: cancelSubscription
      tags: [Billing]
      summary: Cancel the user's subscription
      description: It refunds nothing, and is safe to repeat.
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                at: {type: string, enum: [period_end, now], default: period_end}
                subscription_id: {$ref: "#/components/schemas/ChosenSubscription"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409": {description: "`several_subscriptions`: the user has two plans, so ending one now needs `subscription_id`.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/subscription/resume:
    post:
      operationId: resumeSubscription
      tags: [Billing]
      summary: Undo a scheduled cancellation, or a pause
      description: A paused subscription is charged for a new period. It is safe to repeat.
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                subscription_id: {$ref: "#/components/schemas/ChosenSubscription"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        "402": {description: "`payment_pending`: it stays paused until the invoice for its new period is paid.", content: *problem}
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409": {description: "`subscription_ended`, `not_customer_owner`, `has_schedule`, `not_paid_up` or `collection_paused`.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/subscription/items/{name}:
    put:
      operationId: putSubscriptionItem
      tags: [Billing]
      summary: Change the plan or its seats, or add or remove an add-on
      description: It is safe to repeat. Asking for an item as it is takes back its scheduled change, and one that waits for payment.
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: name, in: path, required: true, description: A plan or an add-on., schema: {type: string}}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                quantity: {type: integer, minimum: 0, maximum: 999999, description: "0 removes an add-on. By default the present quantity, or 1."}
                price: {type: string, description: "A price id or lookup key. By default the present price, or the first with the plan's present interval."}
                allow_hidden: {type: boolean, description: Lets `price` name one of the plan's `hidden_prices`.}
                bill: {type: string, enum: [now, next_invoice, none], description: "When the difference is charged or credited: by default `now`, which is all that a change of interval takes."}
                at: {type: string, enum: [now, period_end], description: "When the change takes effect: by default `now`. `period_end` takes no `bill`."}
                proration_date: {type: [string, "null"], format: date-time, description: "That of a preview from the last hour, so that the invoice has its amount."}
                preview: {type: boolean, description: "Answer with the cost, and change nothing."}
                subscription_id: {$ref: "#/components/schemas/ChosenSubscription"}
      responses:
        "200":
          description: The user's entitlement after the change or, with `preview`, its cost.
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/Entitlement"}, {$ref: "#/components/schemas/Preview"}]
        "400": {description: "`invalid_request`, or `stripe_refused` for a change that Stripe does not take.", content: *problem}
        "402":
          description: |
            The user keeps what they had. With `payment_pending`, the change takes effect if they pay at the
            billing page's `pending_change.pay_url`. With `payment_declined`, nothing waits.
          content: *problem
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409":
          description: |
            `subscription_ended`, `not_paid_up`, `not_customer_owner`, `seats_in_use`, `has_schedule`, `set_to_cancel`, `too_many_changes`,
            `plan_required`, `adds_nothing`, `several_subscriptions` or `several_plan_items`.
          content: *problem
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/subscription/end-trial:
    post:
      operationId: endTrial
      tags: [Billing]
      summary: End the trial, and charge for the first period
      description: It is safe to repeat.
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                preview: {type: boolean, description: "Answer with the cost, and change nothing."}
                subscription_id: {$ref: "#/components/schemas/ChosenSubscription"}
      responses:
        "200":
          description: The user's entitlement afterwards or, with `preview`, the cost.
          content:
            application/json:
              schema:
                oneOf: [{$ref: "#/components/schemas/Entitlement"}, {$ref: "#/components/schemas/Preview"}]
        "402": {description: "`payment_pending` or `payment_declined`, as for a change of items. The trial goes on.", content: *problem}
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409": {description: "`subscription_ended`, `not_paid_up`, `not_customer_owner`, `has_schedule` or `too_many_changes`.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/subscription/discount:
    parameters: [$ref: "#/components/parameters/id"]
    put:
      operationId: putDiscount
      tags: [Billing]
      summary: Give the subscription a discount, in place of any that it has
      description: It applies to what is billed from now on. One that the subscription has already does not start again.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: It has either `coupon` or `promotion_code`.
              additionalProperties: false
              properties:
                coupon: {type: string, description: A coupon's id.}
                promotion_code: {type: string, description: A code as the customer types it.}
                subscription_id: {$ref: "#/components/schemas/ChosenSubscription"}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409": {description: "`subscription_ended`, `not_customer_owner` or `has_schedule`.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteDiscount
      tags: [Billing]
      summary: Take the subscription's discounts away
      parameters:
        - {name: subscription_id, in: query, schema: {$ref: "#/components/schemas/ChosenSubscription"}}
      responses:
        "200": {$ref: "#/components/responses/Changed"}
        "404": {$ref: "#/components/responses/NoSubscription"}
        "409": {description: "`subscription_ended`, `not_customer_owner` or `has_schedule`.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/subscriptions/{id}:
    get:
      operationId: getSubscription
      tags: [Billing]
      summary: One subscription
      parameters: [$ref: "#/components/parameters/id"]
      responses:
        "200": {$ref: "#/components/responses/Subscription"}
        "404": {description: "`not_found`.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/subscriptions/{id}/protection:
    parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/note"]
    put:
      operationId: protectSubscription
      tags: [Billing]
      summary: Give a subscription's deadline a floor
      description: It works before the subscription's first event.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                started_at: {type: [string, "null"], format: date-time, description: Without a start there is no floor yet.}
                days: {type: integer, minimum: 1, maximum: 36500, default: 90}
      responses:
        "200": {$ref: "#/components/responses/Subscription"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: unprotectSubscription
      tags: [Billing]
      summary: Lift the protection
      responses:
        "204": {description: The subscription is not protected.}
        default: {$ref: "#/components/responses/Error"}

  /v1/customers/{id}/owner:
    put:
      operationId: linkCustomer
      tags: [Billing]
      summary: Say which user a customer is, whatever the events say
      parameters: [$ref: "#/components/parameters/id", $ref: "#/components/parameters/note"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [user_id]
              properties: {user_id: {$ref: "#/components/schemas/ID"}}
      responses:
        "200":
          description: The link is in effect.
          content:
            application/json:
              schema: {type: object, required: [customer_id, user_id], properties: {customer_id: {type: string}, user_id: {type: string}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/changes:
    get:
      operationId: listChanges
      tags: [Billing]
      summary: The feed of changes to entitlements
      parameters:
        - name: after
          in: query
          description: The `next` of an earlier answer, or `latest` for the feed's end. Without it, from the oldest change kept.
          schema: {type: string}
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/prefer"
      responses:
        "200":
          description: The changes, the oldest first. There may be none.
          content:
            application/json:
              schema:
                type: object
                required: [changes, next]
                properties:
                  changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  next: {type: string}
        "410": {description: "`cursor_gone`: take a new cursor with `after=latest`, then read the entitlements again.", content: *problem}
        "503": {description: "`unavailable`, or `busy` when too many callers wait.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/findings:
    get:
      operationId: listFindings
      tags: [Operations]
      summary: What needs an operator
      parameters:
        - {name: kind, in: query, schema: {type: string}}
        - {name: user_id, in: query, schema: {type: string}}
        - {name: after, in: query, description: The `next` of an earlier answer., schema: {type: string}}
        - $ref: "#/components/parameters/limit"
      responses:
        "200":
          description: The open findings.
          content:
            application/json:
              schema:
                type: object
                required: [findings, next]
                properties:
                  findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
                  next: {type: [string, "null"], description: Null on the last page.}
        default: {$ref: "#/components/responses/Error"}

  /v1/status:
    get:
      operationId: getStatus
      tags: [Operations]
      summary: The backlog, dead letters and findings
      responses:
        "200":
          description: With `pending` at 0, all that was stored before the request has been applied.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/checkout:
    post:
      operationId: checkOut
      tags: [Checkout]
      summary: Where to send a buyer
      description: The same purchase again gets the same URL. A user who already pays gets the Billing Portal.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses:
        "200":
          description: Redirect the buyer to `url`.
          content:
            application/json:
              schema:
                type: object
                required: [kind, url, session_id, expires_at, trial_dropped]
                properties:
                  kind: {type: string, enum: [checkout, portal]}
                  url: {type: string}
                  session_id: {type: [string, "null"], description: Null for the portal.}
                  trial_dropped: {type: boolean, description: "A trial was asked for, and the Checkout has none."}
                  expires_at: {type: string, format: date-time}
        "400": {description: "`invalid_request`, or `stripe_refused` for a parameter that Stripe does not take.", content: *problem}
        "409": {description: "`checkout_open`: a different purchase is open, which `replace` expires. `already_owned`: the user has bought the plan for good. `payment_pending`: their payment for it is on its way. `plan_required`, `adds_nothing`: the add-on makes no sense for them. `not_paid_up`: a change of their subscription would credit time that nobody paid for. `seats_in_use`: it would unseat a member of their team. `not_customer_owner`: another user's customer pays for their subscription.", content: *problem}
        "422": {description: "`history_too_long`: the user has too much in Stripe to check.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/checkout/{session_id}/sync:
    post:
      operationId: syncCheckout
      tags: [Checkout]
      summary: Apply a session now, for the success page
      parameters:
        - {name: session_id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
      responses:
        "200":
          description: The buyer's entitlement.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entitlement"}}}
        "404": {description: "`not_found`: Stripe has no such session.", content: *problem}
        "422": {description: "`not_a_subscription` when the session is neither a subscription nor a purchase from the plans file, or `no_user` when it names none.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/portal:
    post:
      operationId: openPortal
      tags: [Checkout]
      summary: Open the Billing Portal
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [user_id]
              properties:
                user_id: {$ref: "#/components/schemas/ID"}
                return_url: {type: string, maxLength: 5000}
      responses:
        "200":
          description: Redirect the user to `url`.
          content: {application/json: {schema: {type: object, required: [url], properties: {url: {type: string}}}}}
        "404": {description: "`no_customer`: the user has no Stripe customer of their own.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/customer:
    put:
      operationId: putCustomer
      tags: [Checkout]
      summary: Set the payer's name and email
      description: Makes the user a Stripe customer if they have none of their own, and never a second.
      parameters: [$ref: "#/components/parameters/id"]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                email: {type: string, maxLength: 512, description: "Left out, it stays. Empty, it is cleared."}
                name: {type: string, maxLength: 256, description: "Left out, it stays. Empty, it is cleared."}
                replace: {type: boolean, description: Expire an open Checkout that would make a customer of its own.}
      responses:
        "200":
          description: The customer as Stripe has it.
          content:
            application/json:
              schema:
                type: object
                required: [customer_id, email, name]
                properties:
                  customer_id: {type: string}
                  email: {type: [string, "null"]}
                  name: {type: [string, "null"]}
        "400": {description: "`invalid_request`, or `stripe_refused` for a value that Stripe does not take.", content: *problem}
        "409": {description: "`checkout_open`: the user has no customer yet, and an open Checkout would make one.", content: *problem}
        "501": {$ref: "#/components/responses/NoStripeKey"}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/plans:
    get:
      operationId: listPlans
      tags: [Checkout]
      summary: The plans and their prices, for a pricing page
      parameters:
        - {name: currency, in: query, schema: {type: string}, description: "Shows each price in this currency, if it has it."}
      responses:
        "200":
          description: The plans, in the order of the plans file.
          content:
            application/json:
              schema:
                type: object
                required: [default_plan, plans, add_ons]
                properties:
                  default_plan: {type: [string, "null"]}
                  plans: {type: array, items: {$ref: "#/components/schemas/Plan"}}
                  add_ons: {type: array, items: {$ref: "#/components/schemas/Plan"}}
        "502": {$ref: "#/components/responses/StripeRefused"}
        "503": {$ref: "#/components/responses/StripeUnavailable"}
        default: {$ref: "#/components/responses/Error"}

  /v1/tasks/events:
    post:
      operationId: sendTaskEvent
      tags: [Tasks]
      summary: Take a task event
      security: *tokenOrJWT
      parameters: [$ref: "#/components/parameters/wait", $ref: "#/components/parameters/prefer"]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/TaskEvent"}}}
      responses:
        "200":
          description: The result came within the wait. A rejection by the rules is a result too.
          content:
            application/json:
              schema:
                type: object
                required: [id, outcome, action]
                properties:
                  id: {type: string}
                  outcome: {$ref: "#/components/schemas/Outcome"}
                  detail: {type: string}
                  duplicate: {type: boolean, description: "A repeat, which got the first result."}
                  action: {$ref: "#/components/schemas/TaskAction"}
                  code: {type: string, enum: [TASK_NAME_REQUIRED, NO_WORK_DAY, DAY_CLOSED, OUT_OF_ORDER, INVALID_RANGE, ID_REUSED]}
        "202":
          description: The event is on disk, and will be applied.
          content:
            application/json:
              schema: {type: object, required: [id, user_id], properties: {id: {type: string}, user_id: {type: string}}}
        "413": {$ref: "#/components/responses/TooLarge"}
        "422": {description: "`dead_letter`: it was stored, and could not be applied.", content: *problem}
        "503": {$ref: "#/components/responses/NotStored"}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/task-requests/{request_id}:
    get:
      operationId: getTaskResult
      tags: [Tasks]
      summary: The result of a task event
      security: *tokenOrJWT
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: request_id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
      responses:
        "200":
          description: The event has been applied or rejected.
          content:
            application/json:
              schema:
                type: object
                required: [id, action, code, day_id, entry_id, effective_at]
                properties:
                  id: {type: string}
                  action: {$ref: "#/components/schemas/TaskAction"}
                  code: {type: [string, "null"], description: Why it was rejected.}
                  day_id: {type: [string, "null"]}
                  entry_id: {type: [string, "null"]}
                  effective_at: {$ref: "#/components/schemas/TimeOrNull"}
        "404": {description: "`not_found`: there is no result yet.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/work-days:
    get:
      operationId: listWorkDays
      tags: [Tasks]
      summary: A user's work days
      security: *tokenOrJWT
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: from, in: query, description: The first day to include., schema: {type: string, format: date}}
        - {name: to, in: query, description: The last day to include., schema: {type: string, format: date}}
      responses:
        "200":
          description: The days, in order.
          content:
            application/json:
              schema: {type: object, required: [work_days], properties: {work_days: {type: array, items: {$ref: "#/components/schemas/WorkDay"}}}}
        "400": {description: "`invalid_request`, or `too_many_entries` above 50,000.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/work-days/{date}:
    get:
      operationId: getWorkDay
      tags: [Tasks]
      summary: One work day
      security: *tokenOrJWT
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: date, in: path, required: true, schema: {type: string, format: date}}
      responses:
        "200":
          description: The day.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkDay"}}}
        "404": {description: "`not_found`.", content: *problem}
        default: {$ref: "#/components/responses/Error"}

  /v1/users/{id}/task-suggestions:
    get:
      operationId: listTaskSuggestions
      tags: [Tasks]
      summary: Task names that a user has used
      security: *tokenOrJWT
      parameters:
        - $ref: "#/components/parameters/id"
        - {name: prefix, in: query, schema: {type: string}}
        - {name: limit, in: query, description: More than 1000 counts as 1000., schema: {type: integer, minimum: 1, default: 20}}
      responses:
        "200":
          description: The names.
          content:
            application/json:
              schema:
                type: object
                required: [suggestions]
                properties:
                  suggestions:
                    type: array
                    items:
                      type: object
                      required: [task, uses, last_used_at]
                      properties: {task: {type: string}, uses: {type: integer}, last_used_at: {type: string, format: date-time}}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: checkHealth
      tags: [Operations]
      summary: Whether the process runs
      description: Both listeners serve it.
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}

  /readyz:
    get:
      operationId: checkReadiness
      tags: [Operations]
      summary: Whether to send the process requests
      description: Both listeners serve it. A process with the role ingress stays ready while PostgreSQL is down.
      security: []
      responses:
        "200": {$ref: "#/components/responses/OK"}
        "503": {description: "`unavailable`.", content: *problem}

  /metrics:
    get:
      operationId: getMetrics
      tags: [Operations]
      summary: Metrics for Prometheus
      security: []
      responses:
        "200": {description: Prometheus's text format., content: {text/plain: {schema: {type: string}}}}

  /debug/pprof/{profile}:
    get:
      operationId: getProfile
      tags: [Operations]
      summary: A profile for `go tool pprof`
      description: It needs the admin token.
      parameters:
        - {name: profile, in: path, required: true, description: "Such as `heap`, `goroutine` or, for the processor, `profile`.", schema: {type: string}}
      responses:
        "200": {description: The profile., content: {application/octet-stream: {}}}
        "401": {description: "`unauthorized`.", content: *problem}
        "403": {description: "`forbidden`.", content: *problem}
        "404": {description: There is no such profile., content: {text/plain: {schema: {type: string}}}}

webhooks:
  notice:
    post:
      operationId: receiveNotice
      tags: [Billing]
      summary: Pawl tells the application of a change, a payment, an ending or a finding
      description: A Standard Webhook, signed with --notify-secret. Each arrives at least once, and in order for its user.
      security: []
      parameters:
        - {name: webhook-id, in: header, required: true, schema: {type: string}, description: The same in every attempt.}
        - {name: webhook-timestamp, in: header, required: true, schema: {type: string}, description: "When this attempt was made, in Unix seconds."}
        - {name: webhook-signature, in: header, required: true, schema: {type: string}, description: "One for each secret, with spaces between them."}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Notice"}
      responses:
        "2XX": {description: The notice was taken.}
        "410": {description: Pawl gives up this notice.}
        default: {description: "Pawl tries again for three days, and respects Retry-After."}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "One of --api-token, or --admin-token."}
    jwt: {type: http, scheme: bearer, bearerFormat: JWT, description: "A user's own JWT, which reaches only the user in its `sub`."}
    stripeSignature: {type: apiKey, in: header, name: Stripe-Signature}

  parameters:
    id: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    limit: {name: limit, in: query, description: More than 1000 counts as 1000., schema: {type: integer, minimum: 1, default: 1000}}
    wait: {name: wait, in: query, description: Seconds to wait for a result. More than 30 counts as 30., schema: {type: number, minimum: 0}}
    note: {name: Pawl-Note, in: header, description: "Why this is done, for the record of actions.", schema: {type: string, maxLength: 1000}}
    prefer: {name: Prefer, in: header, description: "`wait=N` does the same as the parameter `wait`.", schema: {type: string}}

  responses:
    Error:
      description: |
        400 `invalid_request` or `unreadable_body`; 401 `unauthorized`; 403 `forbidden`; 413 `too_large`;
        500 `internal`; 503 `unavailable`, after which trying again is safe.
      content: *problem
    TooLarge: {description: "`too_large`.", content: *problem}
    NotStored: {description: "`busy`, `stream_full` or `unavailable`. Send the event again.", content: *problem}
    NoStripeKey: {description: "`no_stripe_key`: Pawl runs without --stripe-api-key.", content: *problem}
    StripeRefused: {description: "`stripe_refused`: the fault is in the key or the account's settings.", content: *problem}
    StripeUnavailable: {description: "`stripe_unavailable` or `unavailable`. Trying again is safe.", content: *problem}
    NoSubscription: {description: "`no_subscription`: send the user to checkout.", content: *problem}
    Changed:
      description: The user's entitlement after the change.
      content: {application/json: {schema: {$ref: "#/components/schemas/Entitlement"}}}
    OK:
      description: It does.
      content: {application/json: {schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}}}
    Subscription:
      description: The subscription as it now stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Subscription"}}}

  schemas:
    ID: {type: string, minLength: 1, maxLength: 255, description: At most 255 bytes of UTF-8.}
    TimeOrNull: {type: [string, "null"], format: date-time}
    Outcome: {type: string, enum: [applied, stale, ignored, dead]}
    Reason:
      description: Why the deadline is what it is.
      type: string
      enum: [none, active, trial, grace, ended, payment, protected, revoked, purchase, granted]
    Features: {type: array, items: {type: string}}
    Limits: {type: object, additionalProperties: {type: number}}
    TaskAction: {type: string, enum: [clocked_in, started, inserted, deleted, clocked_out, continued, rejected]}

    Problem:
      type: object
      required: [status, title, code, detail]
      properties:
        status: {type: integer}
        title: {type: string}
        code: {type: string, description: "Stable, for programs."}
        detail: {type: string, description: For people.}
        field: {type: string, description: The part of the request that is at fault.}

    Entitlement:
      type: object
      required: [
        user_id, has_access, access_until, reason, version, plan, features, limits, add_ons, subscribed_plan, subscription_id, customer_id,
        status, price_id, interval, quantity, current_period_start, current_period_end, trial_end, cancel_at, pause_collection]
      properties:
        user_id: {type: string}
        has_access: {type: boolean, description: Whether `access_until` is later than now.}
        access_until: {$ref: "#/components/schemas/TimeOrNull"}
        reason: {$ref: "#/components/schemas/Reason"}
        version: {type: integer, format: int64, description: "It rises with every change, though not by one, and stays below 2^53."}
        plan: {type: [string, "null"], description: "The plan in effect now: without access, the default one."}
        features: {$ref: "#/components/schemas/Features"}
        limits: {$ref: "#/components/schemas/Limits"}
        add_ons: {type: array, items: {type: string}, description: "The running add-ons, sorted."}
        subscribed_plan: {type: [string, "null"], description: This field and those below describe the current subscription.}
        subscription_id: {type: [string, "null"]}
        customer_id: {type: [string, "null"]}
        status: {type: [string, "null"], description: Stripe's own.}
        price_id: {type: [string, "null"]}
        interval: {type: [string, "null"]}
        quantity: {type: [integer, "null"]}
        current_period_start: {$ref: "#/components/schemas/TimeOrNull"}
        current_period_end: {$ref: "#/components/schemas/TimeOrNull"}
        trial_end: {$ref: "#/components/schemas/TimeOrNull"}
        cancel_at: {$ref: "#/components/schemas/TimeOrNull"}
        pause_collection: {type: [string, "null"], description: Stripe's `behavior` while collection is paused.}

    Grant:
      type: object
      required: [source, source_id, plan, add_on, quantity, starts_at, until, reason, running, note, limits, features, while_plan]
      properties:
        source: {type: string, enum: [subscription, purchase, manual]}
        source_id: {type: string, description: "The subscription's id, the Checkout session's, or the manual grant's key."}
        plan: {type: [string, "null"], description: "The plan or add-on. Null for a user's own limits, and while a subscription's prices are not known."}
        add_on: {type: boolean}
        quantity: {type: integer}
        starts_at: {type: [string, "null"], format: date-time, description: Set on a purchase that waits for an earlier one to run out.}
        until: {type: string, format: date-time, description: "`9999-01-01T00:00:00Z` for no end."}
        reason: {$ref: "#/components/schemas/Reason"}
        running: {type: boolean}
        note: {type: [string, "null"]}
        limits: {type: object, additionalProperties: {type: number}, description: A manual grant may have these and `features` in place of a plan.}
        features: {type: object, additionalProperties: {type: boolean}}
        while_plan: {type: [string, "null"]}

    Access:
      type: object
      description: The part of an entitlement that the members of a team may read.
      required: [user_id, has_access, plan, features, limits, add_ons]
      properties:
        user_id: {type: string}
        has_access: {type: boolean}
        plan: {type: [string, "null"]}
        features: {$ref: "#/components/schemas/Features"}
        limits: {$ref: "#/components/schemas/Limits"}
        add_ons: {type: array, items: {type: string}}
        seated: {type: boolean, description: "Only for a member's JWT. If it is false, the other fields give nothing."}

    Use:
      type: object
      additionalProperties: false
      properties:
        amount: {type: integer, default: 1, description: "A negative amount gives back, down to 0."}
        id: {type: string, minLength: 1, maxLength: 255, description: "Once allowed, it gets the same answer again and counts nothing, for at least 35 days."}
        done: {type: boolean, default: false, description: "The work is done already, so it is counted even past the limit."}
        gives_back: {type: string, minLength: 1, maxLength: 255, description: "The id of the use that a negative amount gives back. One of an earlier window gives nothing."}

    Usage:
      type: object
      required: [allowed, used, limit, remaining, resets_at, overage]
      properties:
        allowed: {type: boolean}
        used: {type: integer, description: It can be above `limit`.}
        limit: {type: integer, description: Unlimited is 9007199254740991.}
        remaining: {type: integer}
        resets_at: {type: [string, "null"], format: date-time, description: Null for a limit that never resets.}
        overage: {type: integer, description: How many of the window's units are billed.}

    UsageWindow:
      type: object
      required: [starts_at, resets_at, used, limit, overage]
      properties:
        starts_at: {type: string, format: date-time}
        resets_at: {$ref: "#/components/schemas/TimeOrNull"}
        used: {type: integer}
        limit: {type: [integer, "null"], description: "The present limit or, once the window has ended, that at its last use. Null if an earlier release counted that."}
        overage: {type: integer}

    Member:
      type: object
      required: [user_id, role, seated]
      properties:
        user_id: {type: string}
        role: {type: string}
        seated: {type: boolean, description: "False for the newest members beyond the team's seats, who have nothing from it. True for the owner."}

    Team:
      type: object
      required: [members, seats, seats_used, seats_follow_members, next]
      properties:
        members: {type: array, items: {$ref: "#/components/schemas/Member"}}
        seats: {type: [integer, "null"], description: Null if no plan has the limit `seats`.}
        seats_used: {type: integer, description: "Members without a seat count too, and the owner unless `owner_takes_seat` is false."}
        seats_follow_members: {type: boolean, description: "`seats` is no cap at present: a newcomer is seated at once, and billed."}
        next: {type: [string, "null"], description: Null on the last page.}

    Subscription:
      type: object
      required: [id, user_id, customer_id, status, plan, access_until, reason, cancel_at, protected, protected_until, revoked_at, pause_collection]
      properties:
        id: {type: string}
        user_id: {type: [string, "null"]}
        customer_id: {type: [string, "null"]}
        status: {type: [string, "null"]}
        plan: {type: [string, "null"]}
        access_until: {$ref: "#/components/schemas/TimeOrNull"}
        reason: {$ref: "#/components/schemas/Reason"}
        cancel_at: {$ref: "#/components/schemas/TimeOrNull"}
        protected: {type: boolean}
        protected_until: {$ref: "#/components/schemas/TimeOrNull"}
        revoked_at: {$ref: "#/components/schemas/TimeOrNull"}
        pause_collection: {type: [string, "null"]}

    Billing:
      description: Every amount is in its currency's smallest unit.
      type: object
      required: [user_id, plan, title, has_access, access_until, reason, subscription, other_subscriptions, unpaid_invoices]
      properties:
        user_id: {type: string}
        plan: {type: [string, "null"], description: "The plan in effect now: without access, the default one."}
        title: {type: [string, "null"], description: "The plan's title, else its name."}
        has_access: {type: boolean}
        access_until: {$ref: "#/components/schemas/TimeOrNull"}
        reason: {$ref: "#/components/schemas/Reason"}
        subscription:
          description: The current subscription, even if it has ended.
          oneOf: [{$ref: "#/components/schemas/BilledSubscription"}, {type: "null"}]
        other_subscriptions:
          description: Those of add-ons, and duplicates, that have not ended. The newest 20.
          type: array
          items: {$ref: "#/components/schemas/BilledSubscription"}
        unpaid_invoices:
          description: Those that have failed or fallen due and can still be paid, whatever their subscription's status. The newest 100.
          type: array
          items:
            type: object
            required: [id, subscription_id, amount_due, currency, pay_url, next_attempt, restores_access, due_at]
            properties:
              id: {type: string}
              subscription_id: {type: string}
              amount_due: {type: [integer, "null"]}
              currency: {type: [string, "null"]}
              pay_url: {type: [string, "null"], description: Null if somebody else pays.}
              next_attempt: {$ref: "#/components/schemas/TimeOrNull"}
              restores_access: {type: boolean, description: "Whether paying it now brings something back, or keeps what would be lost."}
              due_at: {$ref: "#/components/schemas/TimeOrNull"}

    Invoice:
      description: A subscription's invoice. Every amount is in its currency's smallest unit.
      type: object
      required: [
        id, number, subscription_id, billing_reason, created_at, state, currency, amount, amount_due, amount_paid, paid_at,
        amount_refunded, refunds, disputed, url, pdf_url]
      properties:
        id: {type: string}
        number: {type: [string, "null"]}
        subscription_id: {type: string}
        billing_reason: {type: [string, "null"]}
        created_at: {type: string, format: date-time}
        state: {type: string, enum: [open, paid, void, uncollectible]}
        currency: {type: [string, "null"]}
        amount: {type: integer, description: "The total, with discounts and tax. Negative for a credit."}
        amount_due: {type: integer, description: What is still to pay.}
        amount_paid: {type: integer, description: "What was paid, apart from the customer's balance."}
        paid_at: {$ref: "#/components/schemas/TimeOrNull"}
        amount_refunded: {type: integer}
        refunds:
          description: Refunds, and credit notes that sent money back outside Stripe.
          type: array
          items:
            type: object
            required: [id, amount, at, failed]
            properties:
              id: {type: string}
              amount: {type: integer}
              at: {type: string, format: date-time}
              failed: {type: boolean, description: Whether it never reached the customer.}
        disputed: {type: boolean, description: Whether a dispute is open or was lost.}
        url: {type: [string, "null"], description: "Stripe's page for it, which needs no sign-in."}
        pdf_url: {type: [string, "null"]}

    BilledSubscription:
      type: object
      required: [
        id, status, owns_customer, items, currency, amount, interval, interval_count, trial_end, renews_at, ends_at,
        presentment_currency, next_payment, scheduled_change, pending_change, failed_payment, last_payment]
      properties:
        id: {type: string}
        status: {type: [string, "null"], description: Stripe's own.}
        owns_customer: {type: boolean, description: "False if somebody else pays for it. Every `pay_url` is null then."}
        items: {type: array, items: {$ref: "#/components/schemas/BilledItem"}, description: The plan comes first.}
        currency: {type: [string, "null"]}
        presentment_currency: {type: [string, "null"], description: "The currency that Stripe converts each bill to, if the buyer pays in another."}
        next_payment:
          description: The next invoice that Stripe will collect. Null if there is none, as in a pause.
          type: [object, "null"]
          required: [at, amount]
          properties:
            at: {type: string, format: date-time}
            amount: {type: [integer, "null"], description: "After discounts and credit, so it can be 0. Null if Pawl cannot know it."}
        amount: {type: [integer, "null"], description: "What the items that renew next cost, before discounts, tax and usage."}
        interval: {type: [string, "null"], description: Of the items that renew next.}
        interval_count: {type: [integer, "null"]}
        trial_end: {$ref: "#/components/schemas/TimeOrNull"}
        renews_at: {$ref: "#/components/schemas/TimeOrNull"}
        ends_at: {$ref: "#/components/schemas/TimeOrNull"}
        scheduled_change:
          description: The next phase of a subscription schedule.
          type: [object, "null"]
          required: [at, items]
          properties:
            at: {type: string, format: date-time}
            items: {type: array, items: {$ref: "#/components/schemas/Holding"}}
        pending_change:
          description: A change that takes effect if its invoice is paid in time.
          type: [object, "null"]
          required: [items, expires_at, amount_due, currency, pay_url]
          properties:
            items: {type: array, items: {$ref: "#/components/schemas/Holding"}}
            expires_at: {type: string, format: date-time}
            amount_due: {type: [integer, "null"]}
            currency: {type: [string, "null"]}
            pay_url: {type: [string, "null"]}
        failed_payment:
          description: The newest of its unpaid invoices.
          type: [object, "null"]
          required: [amount_due, currency, pay_url, next_attempt, restores_access]
          properties:
            restores_access: {type: boolean, description: "Whether paying it now brings something back, or keeps what would be lost."}
            amount_due: {type: [integer, "null"]}
            currency: {type: [string, "null"]}
            pay_url: {type: [string, "null"]}
            next_attempt: {$ref: "#/components/schemas/TimeOrNull"}
        last_payment:
          description: What was last paid, with discounts and tax.
          type: [object, "null"]
          required: [amount, currency, paid_at]
          properties:
            amount: {type: integer}
            currency: {type: [string, "null"]}
            paid_at: {type: string, format: date-time}

    Holding:
      type: object
      required: [plan, title, add_on, price_id, quantity]
      properties:
        plan: {type: [string, "null"], description: The plan or add-on. Null if the plans file does not list the price.}
        title: {type: [string, "null"]}
        add_on: {type: boolean}
        price_id: {type: string}
        quantity: {type: [integer, "null"], description: Null for a metered price.}

    BilledItem:
      type: object
      required: [plan, title, add_on, price_id, quantity, unit_amount, unit_amounts, amount, interval, interval_count, period_end]
      properties:
        plan: {type: [string, "null"], description: The plan or add-on. Null if the plans file does not list the price.}
        title: {type: [string, "null"]}
        add_on: {type: boolean}
        price_id: {type: string}
        quantity: {type: [integer, "null"], description: Null for a metered price.}
        unit_amount: {type: [integer, "null"], description: "Null for tiers and packages. In a currency other than the price's default, it takes an API key."}
        unit_amounts: {type: object, additionalProperties: {type: integer}, description: That amount in each currency that the price is known to have.}
        amount: {type: [integer, "null"], description: "What a period costs at list prices, if that is known."}
        interval: {type: [string, "null"]}
        interval_count: {type: [integer, "null"]}
        period_end: {$ref: "#/components/schemas/TimeOrNull"}

    ChosenSubscription: {type: string, description: One of the user's subscriptions. By default the current one or the one that bills the add-on.}

    Preview:
      type: object
      required: [total, amount_due, currency, proration_date, effective_at, drops_schedule, resumes]
      properties:
        total: {type: integer, description: "The invoice that the change brings at once, with discounts and tax. Negative for a credit."}
        amount_due: {type: integer, description: "What would be charged now, after the customer's balance."}
        currency: {type: string}
        proration_date: {type: [string, "null"], format: date-time, description: Send it with the change to be billed exactly this amount.}
        effective_at: {type: [string, "null"], format: date-time, description: When a change at the period's end would take effect.}
        drops_schedule: {type: boolean, description: Whether the change would drop something that is scheduled for later.}
        resumes: {type: boolean, description: Whether the change would undo the subscription's cancellation.}

    Change:
      type: object
      required: [user_id, version, recorded_at, source, causes, before, after]
      properties:
        user_id: {type: string}
        version: {type: integer}
        recorded_at: {type: string, format: date-time}
        source: {type: string, description: "The way it came in, such as `webhook`, `import` or `deadline`."}
        causes: {type: array, items: {type: string}, description: "The ids of the events behind it or, with none, its source."}
        before: {$ref: "#/components/schemas/Entitlement"}
        after: {$ref: "#/components/schemas/Entitlement"}

    Finding:
      type: object
      required: [kind, user_id, subscription_id, detail, opened_at]
      properties:
        kind: {type: string}
        user_id: {type: [string, "null"]}
        subscription_id: {type: [string, "null"]}
        detail: {type: string}
        opened_at: {type: string, format: date-time}

    Notice:
      description: What Pawl posts to --notify-url. More types may be added.
      anyOf:
        - $ref: "#/components/schemas/ChangeNotice"
        - $ref: "#/components/schemas/PaymentNotice"
        - $ref: "#/components/schemas/TransferNotice"
        - $ref: "#/components/schemas/TrialNotice"
        - $ref: "#/components/schemas/AccessNotice"
        - $ref: "#/components/schemas/UsageNotice"
        - $ref: "#/components/schemas/FindingNotice"

    ChangeNotice:
      description: An entry of the change feed.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [entitlement.changed]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, version, source, causes, before, after]
          properties:
            user_id: {type: string}
            version: {type: integer}
            source: {type: string}
            causes: {type: array, items: {type: string}}
            before: {$ref: "#/components/schemas/Entitlement"}
            after: {$ref: "#/components/schemas/Entitlement"}

    PaymentNotice:
      description: An attempt to pay a subscription's invoice failed, or an invoice that had failed was paid.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [payment.failed, payment.recovered]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, subscription_id, invoice_id, billing_reason, amount, currency, at, next_attempt_at, pay_url]
          properties:
            user_id: {type: string}
            subscription_id: {type: string}
            invoice_id: {type: string}
            billing_reason: {type: [string, "null"], description: "Stripe's, such as `subscription_cycle`."}
            amount: {type: integer, description: "What is due, or was paid, in the currency's smallest unit."}
            currency: {type: [string, "null"]}
            at: {type: string, format: date-time}
            next_attempt_at: {$ref: "#/components/schemas/TimeOrNull"}
            pay_url: {type: [string, "null"], description: "Where the customer can pay. Show it to nobody else."}

    TransferNotice:
      description: Money came for an invoice or a one-time purchase, or some of it was refunded.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [payment.succeeded, payment.refunded]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, subscription_id, invoice_id, purchase_id, refund_id, billing_reason, amount, currency, at, metadata]
          properties:
            user_id: {type: string}
            subscription_id: {type: [string, "null"]}
            invoice_id: {type: [string, "null"]}
            purchase_id: {type: [string, "null"], description: The Checkout session of a one-time purchase.}
            refund_id: {type: [string, "null"], description: "The refund, or the credit note that sent money back outside Stripe."}
            billing_reason: {type: [string, "null"]}
            amount: {type: integer, description: "Of this payment or this refund, in the currency's smallest unit."}
            currency: {type: [string, "null"]}
            at: {type: string, format: date-time}
            metadata: {type: object, additionalProperties: {type: string}, description: "The subscription's, or the session's."}

    TrialNotice:
      description: A trial ends within three days.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [trial.ending]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, subscription_id, plan, ends_at, cancel_at]
          properties:
            user_id: {type: string}
            subscription_id: {type: string}
            plan: {type: [string, "null"]}
            ends_at: {type: string, format: date-time}
            cancel_at: {$ref: "#/components/schemas/TimeOrNull"}

    AccessNotice:
      description: Access ends within three days, with no renewal to come.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [access.ending]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, plan, ends_at]
          properties:
            user_id: {type: string}
            plan: {type: [string, "null"]}
            ends_at: {type: string, format: date-time}

    UsageNotice:
      description: A count has reached one of the plans file's `alerts`.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [usage.threshold]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, name, percent, used, limit, resets_at]
          properties:
            user_id: {type: string}
            name: {type: string, description: The limit's name.}
            percent: {type: integer}
            used: {type: integer}
            limit: {type: integer}
            resets_at: {$ref: "#/components/schemas/TimeOrNull"}

    FindingNotice:
      description: Something needs an operator.
      type: object
      required: [type, timestamp, data]
      properties:
        type: {type: string, enum: [finding.opened]}
        timestamp: {type: string, format: date-time}
        data:
          type: object
          required: [user_id, kind, subscription_id, detail]
          properties:
            user_id: {type: [string, "null"]}
            kind: {type: string}
            subscription_id: {type: [string, "null"]}
            detail: {type: string}

    Status:
      type: object
      required: [pending, held, dead_letters, findings, recomputing, streams, concern_details]
      properties:
        pending: {type: integer, description: Events stored and not yet applied. A backlog that reaches back over 50000 events is estimated.}
        held: {type: integer, description: "Those of the pending events that wait for an obstacle to go, such as an application's lock."}
        dead_letters: {type: integer}
        concern_details:
          description: What needs an operator, the gravest first. Empty if all is well.
          type: array
          items:
            type: object
            required: [kind, summary, remedy]
            properties:
              kind:
                type: string
                enum: [nats_down, cannot_store, database_down, lost_events, rewound, refused_signatures, wrong_mode, rival_streams,
                  no_consumer, job_failing, backlog_old, stream_nearly_full, held_events, held_rows, dead_letters,
                  notices_waiting, notices_given_up]
              stream: {type: string, enum: [stripe, tasks]}
              count: {type: integer}
              since: {type: string, format: date-time}
              summary: {type: string}
              remedy: {type: string}
        findings: {type: object, additionalProperties: {type: integer}, description: Counts by kind.}
        recomputing: {type: boolean, description: A change of plans or policy is still being worked through.}
        streams:
          type: array
          items:
            type: object
            required: [kind, pending, bytes, max_bytes, replicas, last_stored_at, rivals, partitions]
            properties:
              kind: {type: string, enum: [stripe, tasks]}
              pending: {type: integer}
              bytes: {type: integer}
              max_bytes: {type: integer}
              replicas: {type: integer}
              last_stored_at: {$ref: "#/components/schemas/TimeOrNull"}
              rivals: {type: integer, description: "Other streams of this kind that feed the database, which is a mistake."}
              partitions:
                type: array
                items:
                  type: object
                  required: [partition, owner, pending, oldest_pending_at]
                  properties:
                    partition: {type: integer}
                    owner: {type: string, description: Empty if no instance holds it.}
                    pending: {type: integer}
                    oldest_pending_at: {$ref: "#/components/schemas/TimeOrNull"}

    Order:
      type: object
      description: It needs `plan` or `price`.
      additionalProperties: false
      required: [user_id, success_url]
      properties:
        user_id: {type: string, minLength: 1, maxLength: 200}
        plan: {type: string, description: A plan or an add-on. Buys its first price.}
        price: {type: string}
        allow_hidden: {type: boolean, description: "Lets `price` name one of `hidden_prices`."}
        success_url: {type: string, maxLength: 5000}
        cancel_url: {type: string, maxLength: 5000}
        email: {type: string, maxLength: 800}
        quantity: {type: integer, minimum: 1, maximum: 999999, default: 1, description: Must be 1 for a one-time purchase that is no credit pack.}
        trial_days: {type: integer, minimum: 0, maximum: 730, description: For a first subscription only. By default the plan's.}
        stripe_params: {type: object, description: "Further parameters of the session, such as tax, promotion codes and locale."}
        replace: {type: boolean, description: Expire a different purchase that is open.}

    Plan:
      type: object
      required: [name, title, features, limits, per_unit, one_time, trial_days, plans, prices]
      properties:
        name: {type: string}
        title: {type: string, description: By default the name.}
        per_unit: {$ref: "#/components/schemas/Limits"}
        one_time:
          description: Null unless it is sold as a one-time purchase.
          type: [object, "null"]
          required: [seconds]
          properties:
            seconds: {type: [integer, "null"], description: How long a purchase lasts. Null if it never ends.}
        trial_days: {type: integer}
        features: {$ref: "#/components/schemas/Features"}
        limits: {$ref: "#/components/schemas/Limits"}
        plans: {type: array, items: {type: string}, description: "The plans that an add-on is sold with. If there are none, any will do."}
        prices:
          description: Those on sale, and not hidden. Without an API key there are none.
          type: array
          items:
            type: object
            required: [id, lookup_key, product, currency, unit_amount, unit_amounts, interval, interval_count, metered, one_time]
            properties:
              id: {type: string}
              lookup_key: {type: [string, "null"]}
              product: {type: string}
              currency: {type: string}
              unit_amount: {type: [integer, "null"], description: In the currency's smallest unit.}
              unit_amounts: {type: object, additionalProperties: {type: [integer, "null"]}, description: That amount in each currency that the price has.}
              interval: {type: string, description: Empty for a one-time price.}
              interval_count: {type: integer}
              metered: {type: boolean}
              one_time: {type: boolean}

    TaskEvent:
      type: object
      description: At most 16 KiB. task_event.json, beside this file, says which fields each type needs.
      additionalProperties: false
      required: [id, type, day]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        type: {type: string, enum: [day.clock_in, task.switch, task.insert, task.delete, day.clock_out]}
        user_id: {type: string, minLength: 1, maxLength: 255, description: "Required, unless a user's JWT names the user."}
        day: {type: string, format: date}
        task: {type: [string, "null"], maxLength: 500}
        occurred_at: {$ref: "#/components/schemas/TimeOrNull"}
        started_at: {$ref: "#/components/schemas/TimeOrNull"}
        ended_at: {$ref: "#/components/schemas/TimeOrNull"}

    WorkDay:
      type: object
      required: [id, day, clocked_in_at, clocked_out_at, entries]
      properties:
        id: {type: string}
        day: {type: string, format: date}
        clocked_in_at: {type: string, format: date-time}
        clocked_out_at: {$ref: "#/components/schemas/TimeOrNull"}
        entries:
          type: array
          items:
            type: object
            required: [id, task, started_at, ended_at, duration_sec]
            properties:
              id: {type: string}
              task: {type: string}
              started_at: {type: string, format: date-time}
              ended_at: {$ref: "#/components/schemas/TimeOrNull"}
              duration_sec: {type: [integer, "null"], description: Null while the entry is open.}
