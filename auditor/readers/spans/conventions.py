"""Where each family of instrumentation puts things, as data. A new one is a new row.

A place is an attribute's name, or a dotted path into an attribute that holds an object or JSON. Where a span has
several places for one thing, the earliest row counts.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

Places = tuple[str, ...]
ANY_OTHER = "*"


class Kind(Enum):
    TOOL = auto()
    MODEL = auto()
    AGENT = auto()
    NO_CALL = auto()
    ANYTHING = auto()
    """Any function may be traced as one of these, so it is a call only if something else suggests so."""


@dataclass(frozen=True)
class Convention:
    name: str
    kinds: Mapping[str, Mapping[str, Kind]] = field(default_factory=dict)
    """The attributes that say what a span is, and what each value means."""
    tool_name: Places = ()
    arguments: Places = ()
    result: Places = ()
    call_id: Places = ()
    status: Places = ()
    reply: Places = ()
    """A model's answer."""
    conversation: Places = ()
    agent: Places = ()
    graph_path: Places = ()
    """LangGraph's nodes from the outermost inwards, as in `executor:ID|tools:ID`."""
    graph_agent: Places = ()
    """The name of the LangChain agent that runs, which one that was called as a tool has only here."""
    hand_off: Places = ()
    """The agent that a call hands the work to."""
    own_name: Places = ()
    """The name of the tool or the agent that the span is, where the span's name says more."""
    name_prefixes: tuple[str, ...] = ()
    """What a span's name has before that of its tool or agent."""
    names_spans_after_tools: bool = True
    """Whether a call that no attribute or prefix names has its tool's name as its own."""
    agent_suffixes: Mapping[str, str] = field(default_factory=dict)
    """What a span's name has after that of its agent, if the span has this attribute."""
    placeholders: tuple[str, ...] = ()
    """What stands for an agent's name where the instrumentation does not know it."""
    events: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """For the name and a key of a span event or a log record, the attribute that it stands for."""
    paused: tuple[str, ...] = ()
    """Attributes which say, of a call with no result, that it was stopped to wait for a person."""
    records_results: tuple[str, ...] = ()
    """Attributes that show instrumentation which records a call's result whenever it records its arguments."""
    offers: tuple[str, ...] = ()
    """How the attributes start that only describe the tools on offer."""
    state: tuple[str, ...] = ()
    """Attributes in which a span inside a graph repeats what other spans have put out."""


def _kinds(tool: str = "", model: str = "", agent: str = "", no_call: str = "", anything: str = "") -> dict[str, Kind]:
    """Each argument lists, with spaces between, the values of an attribute that mean that kind."""
    values = {Kind.TOOL: tool, Kind.MODEL: model, Kind.AGENT: agent, Kind.NO_CALL: no_call, Kind.ANYTHING: anything}
    return {value: kind for kind, listed in values.items() for value in listed.split()}


CONVENTIONS = (
    Convention(
        "OpenTelemetry GenAI",
        kinds={
            "gen_ai.operation.name": _kinds("execute_tool", "chat text_completion generate_content", "invoke_agent")
        },
        tool_name=("gen_ai.tool.name",),
        arguments=("gen_ai.tool.call.arguments",),
        result=("gen_ai.tool.call.result",),
        call_id=("gen_ai.tool.call.id",),
        reply=("gen_ai.output.messages",),
        conversation=("gen_ai.conversation.id",),
        agent=("gen_ai.agent.name",),
        name_prefixes=("execute_tool ", "invoke_agent "),
        events={
            ("gen_ai.client.inference.operation.details", "gen_ai.output.messages"): "gen_ai.output.messages",
            ("gen_ai.choice", "message"): "gen_ai.choice",
            ("gen_ai.choice", "content"): "gen_ai.choice",
        },
        records_results=("gen_ai.tool.description",),
        offers=("gen_ai.tool.definitions",),
    ),
    Convention(
        "MCP",
        kinds={"mcp.method.name": _kinds(tool="tools/call", anything=ANY_OTHER)},
        name_prefixes=("tools/call ", "MCP send tools/call "),
        names_spans_after_tools=False,
    ),
    Convention(
        "Google ADK",
        arguments=("gcp.vertex.agent.tool_call_args", "gen_ai.tool.args"),
        result=("gcp.vertex.agent.tool_response", "gen_ai.output"),
    ),
    Convention(
        "OpenInference",
        kinds={
            "openinference.span.kind": _kinds(
                "TOOL", "LLM", "AGENT", "CHAIN RETRIEVER EMBEDDING RERANKER GUARDRAIL EVALUATOR PROMPT UNKNOWN"
            )
        },
        tool_name=("tool.name",),
        arguments=("input.value",),
        result=("output.value",),
        call_id=("tool.id", "tool_call.id"),
        reply=(
            "llm.output_messages.0.message.content",
            "llm.output_messages.0.message.contents.0.message_content.text",
        ),
        conversation=("session.id",),
        agent=("agent.name",),
        records_results=("tool.description",),
        offers=("llm.tools.", "llm.invocation_parameters"),
        state=("input.value",),
    ),
    Convention("OpenAI Agents SDK", placeholders=("OpenAI Agent",)),
    Convention("smolagents", agent_suffixes={"smolagents.max_steps": ".run"}),
    Convention(
        "pydantic-ai",
        arguments=("tool_arguments",),
        result=("tool_response",),
        paused=("pydantic_ai.tool.deferral.name",),
        offers=("model_request_parameters",),
    ),
    Convention(
        "Strands",
        arguments=("gen_ai.tool.message",),
        result=("gen_ai.choice",),
        status=("gen_ai.tool.status",),
        reply=("gen_ai.choice",),
        events={("gen_ai.tool.message", "content"): "gen_ai.tool.message"},
    ),
    Convention(
        "OpenLLMetry",
        kinds={"traceloop.span.kind": _kinds(tool="tool", agent="agent", anything="task workflow session server")},
        arguments=("traceloop.entity.input",),
        result=("traceloop.entity.output",),
        status=("gen_ai.task.status",),
        reply=("gen_ai.completion.0.content",),
        graph_path=("traceloop.association.properties.langgraph_checkpoint_ns",),
        graph_agent=("traceloop.association.properties.lc_agent_name",),
        hand_off=("traceloop.association.properties.__handoff_destination",),
        own_name=("traceloop.entity.name",),
        names_spans_after_tools=False,
        state=("traceloop.entity.input", "gen_ai.task.input", "gen_ai.task.output"),
    ),
    Convention(
        "Langfuse",
        kinds={
            "langfuse.observation.type": _kinds(
                "tool", "generation", "agent", "chain embedding retriever guardrail evaluator", "span event"
            )
        },
        arguments=("langfuse.observation.input",),
        result=("langfuse.observation.output",),
        reply=("langfuse.observation.output",),
        graph_path=("langfuse.observation.metadata.langgraph_checkpoint_ns",),
        graph_agent=("langfuse.observation.metadata.lc_agent_name",),
        hand_off=("langfuse.observation.metadata.__handoff_destination",),
        paused=("langfuse.observation.status_message",),
        state=("langfuse.observation.input",),
    ),
    Convention(
        "LangSmith",
        kinds={"langsmith.span.kind": _kinds("tool", "llm", no_call="chain prompt parser retriever embedding")},
        arguments=("gen_ai.prompt",),
        result=("gen_ai.completion",),
        reply=("gen_ai.completion",),
        graph_path=("langsmith.metadata.langgraph_checkpoint_ns",),
        graph_agent=("langsmith.metadata.lc_agent_name",),
        hand_off=("langsmith.metadata.__handoff_destination",),
        state=("gen_ai.prompt",),
    ),
    Convention(
        "LangGraph",
        graph_path=("metadata.langgraph_checkpoint_ns",),
        graph_agent=("metadata.lc_agent_name",),
        hand_off=("metadata.__handoff_destination",),
    ),
    Convention(
        "Vercel AI SDK",
        kinds={"ai.operationId": _kinds(tool="ai.toolCall", anything=ANY_OTHER)},
        tool_name=("ai.toolCall.name",),
        arguments=("ai.toolCall.args",),
        result=("ai.toolCall.result",),
        call_id=("ai.toolCall.id",),
        names_spans_after_tools=False,
    ),
)


def of_all(setting: str) -> tuple[str, ...]:
    """Join one setting of all the rows."""
    return tuple(each for convention in CONVENTIONS for each in getattr(convention, setting))


KINDS = {key: values for convention in CONVENTIONS for key, values in convention.kinds.items()}
NAMED_OTHERWISE = frozenset(key for row in CONVENTIONS if not row.names_spans_after_tools for key in row.kinds)
EVENTS = {place: key for convention in CONVENTIONS for place, key in convention.events.items()}
AGENT_SUFFIXES = {key: suffix for convention in CONVENTIONS for key, suffix in convention.agent_suffixes.items()}
NAME_PREFIXES, PLACEHOLDERS = of_all("name_prefixes"), of_all("placeholders")
