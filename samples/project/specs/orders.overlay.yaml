overlay: 1.1.0
info: {title: What the orders server really sends, version: "1"}
actions:
  - target: $.components.schemas.Order.properties.placedAt
    update: {format: date-time}
  - target: $.components.schemas.Order.required[?@ == 'parcel']
    description: An order has no parcel until it is shipped.
    remove: true
