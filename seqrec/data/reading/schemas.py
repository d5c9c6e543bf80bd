"""The usual names of the columns in each kind of table. ``Schema`` explains their notation."""

from seqrec.data.reading.columns import Schema
from seqrec.data.reading.log_columns import LogSchema


def _with_id(stems: str) -> str:
    return " ".join(
        f"{stem}id|id{stem}|{stem}key|{stem}no|{stem}code|{stem}" for stem in stems.split()
    )


_THINGS = "item product track song content article place poi venue movie video book"
_USER = (
    "userid",
    _with_id("user customer visitor person member client account listener shopper buyer player")
    + " uid custid userpseudoid anonymousid distinctid",
    "username|customername reviewerid|reviewer",
    "fullvisitorid|domainuserid|email",
)
_ITEM = (
    "itemid",
    _with_id(_THINGS) + " iid aid asin sku|skuid stockcode spotifytrackuri",
    _with_id("location page artist business") + " url itemname productname trackname title",
    "parentasin|appid|*sku",
)
#: Analytics tools know a visitor who has not signed in by the browser.
_GUEST = ("userpseudoid|anonymousid|visitorid|clientid|domainuserid",)
_TIME = (
    "timestamp",
    "ts datetime eventtime|eventtimestamp unixtime epoch utctime|utctimestamp timestamputc "
    "timestampms timems playedat viewedat visitedat occurredat checkintime visittime",
    "time date eventdate createdat starttime invoicedate orderdate visitdate when",
    "visitdatetime eventdatetime unixreviewtime actiontime clicktime endtime",
    "transactiondate|transactiondt|purchasedate|tdat",
)
_SESSION = (
    "sessionid",
    "session|usersession sid visitid trajid|trajectoryid trailid sequenceid",
    "idsession|sessid|sessionkey|sessionno|sessionuuid|sessiontoken|*sessionid",
    "*sessionnumber",
)
_ACTION = (
    "action",
    "eventtype|eventname|event actiontype behaviortype|behavior behaviourtype|behaviour "
    "interactiontype|interaction activitytype|activity",
    "type",
)
_ITEM_NAME = "|".join(
    thing + suffix for suffix in ("name", "title", "description") for thing in _THINGS.split()
)

LOG = LogSchema(
    {
        "user_id": _USER,
        "item_id": _ITEM,
        "timestamp": _TIME,
        "session_id": _SESSION,
        "action": _ACTION,
        "order": (),
        "guest_id": _GUEST,
    },
    ("item_id",),
)
NAMES = Schema(
    {
        "item_id": (*_ITEM[:2], "id|clus", "*id"),
        "name": (_ITEM_NAME, "name|title|label", "*title", "description|pois", "*name"),
    },
    ("item_id", "name"),
    renamable=False,
)
#: Never a bare "name", which in a log may be the user's.
NAMES_IN_LOG = Schema(
    {
        "user_id": _USER,
        "item_id": _ITEM,
        "session_id": _SESSION,
        "name": (_ITEM_NAME, "title|description|lineitemname"),
    },
    ("item_id",),
)
USERS = Schema({"user_id": (*_USER[:2], "id", *_USER[2:])}, ("user_id",), renamable=False)
ITEMS = Schema({"item_id": (*_ITEM[:2], "id", *_ITEM[2:])}, ("item_id",), renamable=False)
QUERIES = Schema(
    {
        "query_id": ("queryid|query|qid", "id"),
        "user_id": _USER,
        "start": ("start",),
        "end": ("end",),
        "length": ("length",),
    },
    ("query_id",),
    renamable=False,
)
RECOMMENDATIONS = Schema(
    {
        "query_id": ("queryid",),
        "user_id": _USER,
        "rank": ("rank|ranking",),
        "position": ("position|pos|step",),
        "item_id": _ITEM,
        "sequence": ("sequence",),
        "score": ("score|prediction|relevance",),
        "source": ("source",),
    },
    (),
    exact=True,
)
