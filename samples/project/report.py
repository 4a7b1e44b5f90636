"""Two clients on one runtime: one limiter and one `except` serve both.

Usage: python report.py ORDERS_URL PARCELS_URL
"""

import sys

from clients import orders, parcels

limit = orders.RateLimit("20/s")
with (
    orders.Client(base_url=sys.argv[1], rate_limit=limit) as shop,
    parcels.Client(base_url=sys.argv[2], rate_limit=limit) as carrier,
):
    try:
        for order in shop.orders.search.paginate():
            parcel = carrier.parcels.track(order.parcel) if order.parcel else None
            print(order.id, order.placed_at, parcel.state if parcel else "not shipped")
    except orders.ApiError as error:
        sys.exit(f"A server answered {error.status}")
