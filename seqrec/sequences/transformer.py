"""A small causal transformer over a user's sequences. It needs the extra ``transformer``.

A user's history is one stream of tokens, with STOP round each sequence. The network predicts each
token from those before it, as in SASRec (Kang and McAuley, "Self-Attentive Sequential
Recommendation", ICDM 2018). PyTorch is slow to import, so each function that needs it imports it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from seqrec.core.errors import MAX_K, SeqrecError, check_count
from seqrec.core.interactions import Interactions
from seqrec.core.model import learned
from seqrec.core.packed import Packed
from seqrec.core.progress import progress
from seqrec.sequences.decoder import WIDTH, DecodedModel, Rates, References
from seqrec.sequences.query import NO_END, Queries, Query

# PyTorch's types, which cannot be named without importing it
Tensor = Any
Network = Any

STOP, UNKNOWN, FIRST_ITEM = 0, 1, 2  # the tokens; item i is FIRST_ITEM + i
CONTEXT = 128  # tokens of a history that are read: about a dozen listening sessions
PLACES = 16  # positions in a sequence that are told apart; few trails or sessions are longer
HEADS = 2
DROPOUT = 0.2  # as in RecTools' SASRec; stronger regularization did worse on Rome's validation
HIDDEN_SHARE = 0.05  # of the items in training are shown as UNKNOWN, so that it too is learned
BATCH_TOKENS = 1_024  # small batches, since small logs need the steps
NEGATIVES = 512  # items outside a batch that stand in for all the others in the softmax
LEARNING_RATE, WEIGHT_DECAY = 0.003, 0.1
VALIDATION_SHARE, MOST_VALIDATION = 0.07, 600  # of the windows, and their number
LEAST_GAIN, PLATEAUS = 0.01, 3  # an epoch that gains fewer nats is a plateau; so many end the fit
TAIL = 0.03  # sampling ends when less than this share of the probability is in longer sequences
CANDIDATES = 300  # the likeliest items, from which the decoder composes


@dataclass(eq=False)
class Transformer(DecodedModel):
    """A causal transformer that samples next sequences, from which the decoder picks the list.

    It needs the extra ``transformer`` (PyTorch), and uses a GPU if there is one. Training stops
    when the loss on held-out users no longer falls. It scores every item at each step of
    sampling, so it suits catalogues of up to tens of thousands of items.

    Parameters
    ----------
    dim, layers
        The width of the network, an even number, and its number of blocks.
    copy
        Whether it can point at an item of the history, besides naming one from the catalogue.
    epochs
        The most passes over the corpus.
    samples
        How many sequences are drawn for a list. More make it better and slower; it can be changed
        without a refit.
    seed
        Decides the initialization, the held-out users and the draws.
    match, variety
        As for :class:`seqrec.Consensus`.
    """

    name: ClassVar[str] = "transformer"
    usual = False  # so that a study is the same with PyTorch and without
    dim: int = 64
    layers: int = 2
    copy: bool = True
    epochs: int = 30
    samples: int = 256
    seed: int = 0

    weights_: dict[str, np.ndarray] = learned("weights")
    #: The validation loss after each epoch, in nats a token.
    losses_: list[float] = learned("losses")

    def __post_init__(self) -> None:
        super().__post_init__()
        for setting in "dim", "layers", "epochs", "samples":
            check_count(setting, getattr(self, setting))
        if self.dim % HEADS:
            raise SeqrecError(f"dim must be even, not {self.dim}")

    @classmethod
    def available(cls) -> bool:
        return find_spec("torch") is not None

    def _fit(self) -> None:
        network, windows = self._new_network(), windows_of(self.corpus_)
        self.weights_, self.losses_ = train(network, windows, self.epochs, self.seed)

    def _references(self, queries: Queries) -> list[References]:
        asked = (self._query(queries, q) for q in range(len(queries)))
        return [sample(self._network, query, self.samples, self.seed) for query in asked]

    @cached_property
    def _network(self) -> Network:
        network = self._new_network().eval()
        try:
            tensor = network.prior.new_tensor
            network.load_state_dict({name: tensor(each) for name, each in self.weights_.items()})
        except RuntimeError as error:
            raise SeqrecError("the weights do not fit dim, layers and copy: fit again") from error
        return network

    def _new_network(self) -> Network:
        if not self.available():
            raise SeqrecError(
                "the transformer needs PyTorch: install the extra, with "
                "`uv sync --extra transformer` or `pip install '.[transformer]'`"
            )
        tokens = FIRST_ITEM + len(self.corpus_.items)
        return build(tokens, self.dim, self.layers, self.copy, self.seed)


# The network


def build(tokens: int, dim: int, layers: int, copy: bool, seed: int) -> Network:
    """The layers, untrained. :func:`read` says how they are joined."""
    import torch
    from torch import nn

    def block() -> nn.Module:
        # nn.TransformerEncoderLayer cannot keep keys and values, which makes sampling slow.
        project = nn.Sequential(nn.LayerNorm(dim), nn.Linear(dim, 3 * dim))
        feed = nn.LayerNorm(dim), nn.Linear(dim, 2 * dim), nn.ReLU(), nn.Linear(2 * dim, dim)
        parts = {"project": project, "merge": nn.Linear(dim, dim), "feed": nn.Sequential(*feed)}
        return nn.ModuleDict(parts)

    with torch.random.fork_rng():  # the caller's own random numbers stay as they were
        torch.manual_seed(seed)
        network: Network = nn.Module()
        network.token, network.place = nn.Embedding(tokens, dim), nn.Embedding(PLACES, dim)
        network.prior = nn.Parameter(torch.zeros(tokens))
        network.blocks = nn.ModuleList(block() for _ in range(layers))
        network.norm, network.dropout = nn.LayerNorm(dim), nn.Dropout(DROPOUT)
        network.pointer = nn.Linear(dim, dim + 4) if copy else None
        nn.init.normal_(network.token.weight, std=0.03)  # small, so that the prior rules at first
        nn.init.normal_(network.place.weight, std=0.1)
    return network.to("cuda" if torch.cuda.is_available() else "cpu")


def read(
    network: Network, tokens: Tensor, memory: Sequence[Tensor] = ()
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """For each position: its state, and the chance that the next token is copied from each place.

    The third result is the ``memory`` of each layer. Given it, only the new positions are computed.
    """
    import torch
    from torch.nn.functional import scaled_dot_product_attention

    done = memory[0].shape[-2] if memory else 0
    kept: list[Tensor] = []

    def with_past(states: Tensor) -> Tensor:
        kept.append(torch.cat([memory[len(kept)], states], -2) if memory else states)
        return kept[-1]

    at = torch.arange(tokens.shape[1], device=tokens.device)
    place = (at - torch.where(tokens == STOP, at, 0).cummax(1).values)[:, done:]
    new = tokens[:, done:]
    unknown = new >= len(network.prior)
    if network.training:
        unknown |= (torch.rand(new.shape, device=new.device) < HIDDEN_SHARE) & (new != STOP)
    x = network.token(new.masked_fill(unknown, UNKNOWN)) * network.token.embedding_dim**0.5
    x = network.dropout(x + network.place(place.clamp(max=PLACES - 1)))

    # Attention fades with distance, as in ALiBi (Press, Smith and Lewis, ICLR 2022), which needs
    # no table of positions in the stream. The future is masked.
    distance = at[done:, None] - at
    fading = -distance.clamp(min=0).log1p()
    mask = fading.masked_fill(distance < 0, -torch.inf)
    for block in network.blocks:
        query, key, value = block.project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = scaled_dot_product_attention(query, with_past(key), with_past(value), mask)
        x = x + network.dropout(block.merge(attended.transpose(1, 2).flatten(2)))
        x = x + network.dropout(block.feed(x))
    state = network.norm(x)
    if network.pointer is None:
        return state, state.new_zeros(*new.shape, tokens.shape[1]), kept

    # A pointer sentinel (Merity et al., "Pointer Sentinel Mixture Models", ICLR 2017): one softmax
    # over the earlier items and a sentinel, whose share is left to the catalogue. Besides comparing
    # states, it weighs three cues: is an item recent, after this same token, in this sequence?
    pointing = network.pointer(state)
    sentinel, recent, followed, current = pointing[..., -4:, None].unbind(-2)
    logits = pointing[..., :-4] @ with_past(state).mT / state.shape[-1] ** 0.5 + mask
    logits = logits + recent * fading
    logits = logits + 3 * followed * (new[..., None] == tokens.roll(1, 1)[:, None])
    logits = logits + 3 * current * (distance < place[..., None])  # 3: a 0/1 cue learns slowly
    logits = logits.masked_fill(tokens[:, None] == STOP, -torch.inf)
    return state, torch.cat([logits, sentinel], -1).softmax(-1)[..., :-1], kept


# Training


def stream(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Packed sequences as tokens, with STOP before the first and after each."""
    return np.insert(codes.astype(np.int64) + FIRST_ITEM, offsets, STOP)


def windows_of(corpus: Interactions) -> list[np.ndarray]:
    """Each user's stream, cut so that every token is predicted once."""
    tokens = stream(corpus.sequences.codes, corpus.sequences.offsets)
    edges = corpus.sequences.offsets[corpus.bounds] + corpus.bounds
    return [
        tokens[max(first, last - CONTEXT) : last + 1]
        for first, end in pairwise(edges)
        for last in range(end, first, -CONTEXT)
    ]


def batches(windows: list[np.ndarray], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Windows of about the same length, padded with -1, in random order."""
    lengths = np.array([len(window) for window in windows])
    order = np.lexsort((rng.random(len(windows)), lengths))
    groups = np.split(order, np.flatnonzero(np.diff(lengths[order].cumsum() // BATCH_TOKENS)) + 1)
    for number in rng.permutation(len(groups)):
        rows = groups[number]
        filled = np.arange(lengths[rows].max()) < lengths[rows, None]
        batch = np.full(filled.shape, -1)
        batch[filled] = np.concatenate([windows[row] for row in rows])
        yield batch


def surprise(network: Network, batch: np.ndarray) -> Tensor:
    """Minus the log-probability of each token but a window's first."""
    import torch
    from torch.nn.functional import cross_entropy, linear

    padded = torch.as_tensor(batch, device=network.prior.device)
    tokens, target = padded[:, :-1].clamp(min=STOP), padded[:, 1:]
    state, copies, _ = read(network, tokens)
    real = target >= 0
    copied = (copies * (target[..., None] == tokens[:, None])).sum(-1)[real]
    uncopied = (1 - copies.sum(-1)[real]).clamp(min=0)

    # A sampled softmax: the batch's own targets, and a sample of the rest that counts for them all.
    present, column = target[real].unique(return_inverse=True)
    others = torch.randperm(len(network.prior), device=padded.device)
    others = others[~torch.isin(others, present)]
    drawn = others[:NEGATIVES] if network.training else others
    stands_for = np.log(len(others) / len(drawn))
    prior = torch.cat([network.prior[present], network.prior[drawn] + stands_for])
    logits = linear(state[real], network.token(torch.cat([present, drawn])), prior)
    named = (-cross_entropy(logits, column, reduction="none")).exp()
    return -(copied + uncopied * named + 1e-12).log()


def train(
    network: Network, windows: list[np.ndarray], epochs: int, seed: int
) -> tuple[dict[str, np.ndarray], list[float]]:
    """The weights of the best epoch, and each epoch's validation loss."""
    import torch

    rng = np.random.default_rng(seed)
    windows = [windows[row] for row in rng.permutation(len(windows))]
    held = min(int(VALIDATION_SHARE * len(windows)), MOST_VALIDATION)
    validation, windows = windows[:held] or windows, windows[held:]  # a tiny corpus can spare none
    counts = np.bincount(np.concatenate(windows), minlength=len(network.prior)) + 0.5
    network.prior.data.copy_(torch.as_tensor(np.log(counts / counts.mean())))  # start at popularity
    optimizer = torch.optim.AdamW(
        network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    losses: list[float] = []
    plateaus = 0
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for _ in progress(range(epochs), "training"):
            network.train()
            for batch in batches(windows, rng):
                optimizer.zero_grad()
                (surprise(network, batch).sum() / BATCH_TOKENS).backward()
                optimizer.step()
            with torch.no_grad():
                surprises = [surprise(network.eval(), batch) for batch in batches(validation, rng)]
            best = min(losses, default=np.inf)
            losses.append(torch.cat(surprises).mean().item())
            if losses[-1] < best:
                weights = {key: w.cpu().numpy().copy() for key, w in network.state_dict().items()}
            if losses[-1] > best - LEAST_GAIN:
                plateaus += 1
                optimizer.param_groups[0]["lr"] /= 3
            if plateaus == PLATEAUS:
                break
    return weights, losses


# Sampling


def next_chances(
    network: Network, rows: np.ndarray, memory: list[Tensor], width: int
) -> tuple[np.ndarray, list[Tensor]]:
    """For each row of tokens, the chance of each of ``width`` tokens to come next."""
    import torch

    tokens = torch.as_tensor(rows, device=network.prior.device)
    with torch.inference_mode():
        state, copies, memory = read(network, tokens, memory)
        named = (state[:, -1] @ network.token.weight.T + network.prior).softmax(-1)
        uncopied = (1 - copies[:, -1].sum(-1, keepdim=True)).clamp(min=0)
        # An item that only this history holds has no name, and can only be copied.
        chances = torch.nn.functional.pad(uncopied * named, (0, width - len(network.prior)))
        return chances.scatter_add_(1, tokens, copies[:, -1]).cpu().numpy(), memory


def sample(network: Network, query: Query, samples: int, seed: int) -> References:
    """Middles that may follow the query's start, weighted by their chance given the whole query.

    This is sequential Monte Carlo. At each step, every middle so far becomes a reference with the
    chance that it ends there, and the middles that go on are drawn from what the query allows.
    """
    rng = np.random.default_rng(seed)  # anew, so that a list depends on its own query alone
    fewest, most = (min(size, WIDTH) for size in query.room)
    closing = STOP if query.end == NO_END else FIRST_ITEM + query.end
    usable = np.append(np.zeros(FIRST_ITEM, bool), query.usable)
    usable[closing] = False
    prompt = np.append(stream(query.past_codes, query.past_offsets), query.start + FIRST_ITEM)
    rows, weight = prompt[None, -CONTEXT:], np.ones(1)
    memory: list[Tensor] = []
    middles, weights = [Packed(np.empty(0, np.int32), np.zeros(1, np.int64))], [np.empty(0)]
    expected = np.zeros(len(usable))  # how often each token occurs, free of the last draw's noise
    for size in range(most + 1):
        middle = rows[:, rows.shape[1] - size :]
        cut_short = size == most and closing == STOP  # what would run on counts as it stands
        if not cut_short:
            chances, memory = next_chances(network, rows, memory, len(usable))
        if size >= max(fewest, 1):
            codes = (middle - FIRST_ITEM).ravel().astype(np.int32)
            middles.append(Packed(codes, size * np.arange(len(rows) + 1)))
            weights.append(weight if cut_short else weight * chances[:, closing].clip(1e-12))
        if size == most:
            break

        onward = chances * usable
        if not query.revisits:
            np.put_along_axis(onward, middle, 0, axis=1)
        step = weight.astype(onward.dtype) @ onward
        # In ROUGE F an item counts 2 / (both lengths), so a late one counts less. Sequences are
        # mostly short: about 4 items is what the two lengths add to this one's position.
        expected += step / (size + 4)
        left, ended = float(step.sum()), sum(each.sum() for each in weights)
        if left <= TAIL * ended:
            break
        if most == 1 and closing == STOP:  # single items need no sampling
            token = np.argsort(-onward[0], kind="stable")[: min(MAX_K, np.count_nonzero(onward))]
            parent, weight = np.zeros_like(token), onward[0, token].astype(float)
        else:
            count = int(np.ceil(samples * left / (left + ended)))
            parent, token, share = draw(weight, onward, count, rng)
            weight, memory = left * share, [kept[parent] for kept in memory]
        rows = np.column_stack([rows[parent], token])
    found = np.concatenate(weights)
    pool = References(Packed.join(middles), found / (found.sum() or 1.0))
    if closing != STOP or most == 1:  # ``expected`` knows nothing of the end; one step is exact
        return pool
    token = np.argsort(-expected, kind="stable")[: min(CANDIDATES, np.count_nonzero(expected))]
    return pool._replace(rates=Rates(token - FIRST_ITEM, expected[token] / (found.sum() or 1.0)))


def draw(
    weight: np.ndarray, chances: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Distinct (row, token) cells and their shares of the draws, by stratified sampling."""
    total = (weight[:, None] * chances).cumsum()
    points = (np.arange(count) + rng.random(count)) / count * total[-1]
    cells, draws = np.unique(total.searchsorted(points, "right"), return_counts=True)
    return *np.divmod(cells, chances.shape[1]), draws / count
