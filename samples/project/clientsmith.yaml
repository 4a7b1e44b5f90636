format: 1
out: clients
# Leave this out to get one copy of the runtime in clients/, shared by both.
# Unlike that copy, this makes the clients depend on the whole generator.
runtime: clientsmith_runtime
apis:
  orders:
    spec: specs/orders.yaml
    edition: 2
    overlays: [specs/orders.overlay.yaml]
    exclude: {tags: [internal]}
    operations:
      orderSearchV2:
        name: search
        pagination: {style: cursor, param: from, cursor: resume, items: orders}
    retry: {retries: 3, delays: [1, 5]}
    rate_limit: 10/s
    strict: true
  # With no `edition`, a client has the names and types of edition 1.
  parcels:
    spec: specs/parcels.yaml
    routes: {404: SKIP}
    operations:
      track: {routes: {409: RETRY}, retry: {retries: 2, backoff: 1}, rate_limit: 5/s}
    strict: true
