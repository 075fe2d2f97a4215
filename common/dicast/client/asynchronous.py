from dicast.client.accounts import AccountCalls
from dicast.client.cluster import ClusterCalls
from dicast.client.contests import ContestCalls
from dicast.client.executions import ExecutionCalls
from dicast.client.grading import GradingCalls
from dicast.client.groups import GroupCalls
from dicast.client.history import HistoryCalls
from dicast.client.packages import PackageCalls
from dicast.client.problems import ProblemCalls
from dicast.client.requests import RequestCalls
from dicast.client.rules import RuleCalls
from dicast.client.submissions import SubmissionCalls
from dicast.client.testsets import TestCalls
from dicast.client.webhooks import WebhookCalls


class AsyncClient(
    AccountCalls,
    ProblemCalls,
    TestCalls,
    RuleCalls,
    SubmissionCalls,
    ExecutionCalls,
    GradingCalls,
    GroupCalls,
    PackageCalls,
    ContestCalls,
    HistoryCalls,
    WebhookCalls,
    ClusterCalls,
    RequestCalls,
):
    """Without arguments it uses DICAST_URL and DICAST_TOKEN, or else the stack that `dicast up` runs for this user.

    Create it inside the event loop that uses it. A change takes the `revision` that you last saw; every reply about a
    problem, a version or its tests has it. Once the server has answered, calls that are safe to repeat wait out an
    outage of up to `patience` seconds.
    """
