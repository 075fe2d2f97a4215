"""The routes of Judge0's API."""

from dicast_gateway.adapters.contract import Adapter
from dicast_gateway.adapters.judge0 import creating, information, reading
from dicast_gateway.adapters.judge0.errors import error_response

JUDGE0 = Adapter(
    prefix="/judge0",
    handlers={
        "POST /submissions": creating.create_submission,
        "POST /submissions/batch": creating.create_batch,
        "GET /submissions/batch": reading.get_batch,
        "GET /submissions/{token}": reading.get_submission,
        "GET /submissions": reading.list_submissions,
        "DELETE /submissions/{token}": reading.delete_submission,
        "GET /languages": information.languages,
        "GET /languages/all": information.all_languages,
        "GET /languages/{id:int}": information.language,
        "GET /statuses": information.statuses,
        "GET /config_info": information.config_info,
        "GET /about": information.about,
        "GET /version": information.version,
        "POST /authenticate": information.authenticate,
        "POST /authorize": information.authorize,
    },
    own_token=lambda headers: headers.get("x-auth-token", ""),
    error_response=error_response,
)
