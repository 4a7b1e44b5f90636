"""The JSON protocols, in which the header X-Amz-Target names the operation."""

import re

from clientsmith.spec.aws.editing import Editor

_TARGET = re.compile(r"#X-Amz-Target=(?:.*\.)?([^.]+)\.\w+$")
# A server refuses the other version, and the spec does not tell them apart. These are the
# targets of version 1.0, as botocore's models list them; the rest are of version 1.1.
_VERSION_1_0 = frozenset("""
    AWSKendraRerankingFrontendService AWSLookoutEquipmentFrontendService
    AWSStepFunctions AmazonSQS AppRunner AwsProton20200720 BackupOnPremises_v20210101
    CloudApiService CodeStar_connections_20191201 ComputeOptimizerService
    DynamoDBStreams_20120810 DynamoDB_20120810 HealthLake IoTAutobahnControlPlane
    KeyspacesService NetworkFirewall_20201112 OpenSearchServerless
    PaymentCryptographyControlPlane PinpointSMSVoiceV2 QLDBSession
    SimpleWorkflowService
    Timestream_20181101 ToggleCustomerAPI VerifiedPermissions VoiceID
    """.split())  # noqa: SIM905


def media_type_of(editor: Editor) -> str | None:
    """Return the media type of the requests, if the service speaks one of these."""
    for key in editor.data["paths"]:
        if target := _TARGET.search(key):
            return f"application/x-amz-json-{'1.0' if target[1] in _VERSION_1_0 else '1.1'}"
    return None


def restore(editor: Editor, media_type: str) -> None:
    """Give the requests their media type, and make times the numbers that they are."""
    for _, operation, pointer in editor.operations():
        editor.relabel(operation, pointer, "application/json", media_type)
    for schema in editor.times():
        del schema["format"]
        schema["type"] = "number"
