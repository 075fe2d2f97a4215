"""Rewrites the waiting jobs in job format 1, where a solution is a list of files and a job says its kind.

The messages are described here as they were at this step, so later changes to the protos cannot change what it does.
"""

from typing import Any

import asyncpg
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format

# Fields that are left out are kept as they are. A digest is only moved, so it can be read as bytes.
MESSAGES = """
name: "job_files.proto"
message_type {
  name: "Job"
  field { name: "language" number: 4 type: TYPE_STRING }
  field { name: "source" number: 5 type: TYPE_BYTES }
  field { name: "source_blob" number: 6 type: TYPE_BYTES }
  field { name: "program" number: 10 type_name: "Program" }
  field { name: "kind" number: 13 type: TYPE_INT32 }
  field { name: "format" number: 14 type: TYPE_INT32 }
  field { name: "files" number: 15 type_name: "JobFile" label: LABEL_REPEATED }
  field { name: "validator" number: 16 type_name: "Program" }
}
message_type {
  name: "JobFile"
  field { name: "name" number: 1 type: TYPE_STRING }
  field { name: "content" number: 2 type: TYPE_BYTES }
  field { name: "digest" number: 3 type: TYPE_BYTES }
}
message_type {
  name: "Program"
  field { name: "role" number: 1 type: TYPE_INT32 }
  field { name: "files" number: 4 type_name: "StoredFile" label: LABEL_REPEATED }
}
message_type {
  name: "StoredFile"
  field { name: "name" number: 1 type: TYPE_STRING }
  field { name: "digest" number: 2 type: TYPE_BYTES }
}
"""
PROGRAM_ROLE_VALIDATOR = 3
PROBLEM_KIND_PROGRAM = 1
PROBLEM_KIND_SPREADSHEET = 2
JOBS_AT_ONCE = 100
"""A job is under 256 KB, so this bounds the memory that is used."""


async def migrate(connection: asyncpg.Connection[asyncpg.Record]) -> None:
    job_class = frozen_job_class()
    last_token = ""
    query = "SELECT token, content FROM jobs WHERE token > $1 ORDER BY token LIMIT $2"
    while rows := await connection.fetch(query, last_token, JOBS_AT_ONCE):
        rewritten = [(row["token"], in_format_1(job_class.FromString(row["content"]))) for row in rows]
        # With no stream, the sweep sends the job again.
        update = "UPDATE jobs SET content = $2, stream = NULL, sequence = NULL WHERE token = $1"
        await connection.executemany(update, rewritten)
        last_token = rows[-1]["token"]


def frozen_job_class() -> Any:
    pool = descriptor_pool.DescriptorPool()
    pool.Add(text_format.Parse(MESSAGES, descriptor_pb2.FileDescriptorProto()))
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Job"))


def in_format_1(job: Any) -> bytes:
    if job.HasField("program"):
        for file in job.program.files:
            job.files.add(name=file.name, digest=file.digest)
    elif job.HasField("source_blob"):
        job.files.add(digest=job.source_blob)
    else:
        job.files.add(content=job.source)
    if job.program.role == PROGRAM_ROLE_VALIDATOR:
        job.validator.CopyFrom(job.program)
        job.validator.ClearField("files")
    for name in ("source", "source_blob", "program"):
        job.ClearField(name)
    job.kind = PROBLEM_KIND_SPREADSHEET if job.language == "xlsx" else PROBLEM_KIND_PROGRAM
    job.format = 1
    content: bytes = job.SerializeToString()
    return content
