"""The report on one log: what was asked, the two tests, and what they found, put into words."""

from seqrec.book.report.items import ItemTest
from seqrec.book.report.request import Request
from seqrec.book.report.sessions import SessionTest
from seqrec.book.report.summary import Report

__all__ = ["ItemTest", "Report", "Request", "SessionTest"]
