"""The papers' equations for one example, in plain loops. It shares only weights with the product."""

from itertools import pairwise

import torch
from torch.nn.functional import selu

from paragen_core.families.recurrent.equations.inputs import Images
from paragen_core.text.vocabulary import END, PAD, START, UNK


def linear(layer, x):
    return layer.weight @ x + layer.bias


def gru(w_in, w_state, b_in, b_state, x, h):
    (xr, xz, xn), (hr, hz, hn) = (w_in @ x + b_in).chunk(3), (w_state @ h + b_state).chunk(3)
    r, z = torch.sigmoid(xr + hr), torch.sigmoid(xz + hz)
    return (1 - z) * torch.tanh(xn + r * hn) + z * h


def lstm(w_in, w_state, b_in, b_state, x, h, c):
    i, f, g, o = (w_in @ x + b_in + w_state @ h + b_state).chunk(4)
    c = torch.sigmoid(f) * c + torch.sigmoid(i) * torch.tanh(g)
    return torch.sigmoid(o) * torch.tanh(c), c


class Rnn:
    def __init__(self, module):
        self.layers, self.is_gru = module.all_weights, isinstance(module, torch.nn.GRU)
        self.h = [torch.zeros(module.hidden_size) for _ in self.layers]
        self.c = list(self.h)

    def feed(self, x):
        for depth, weights in enumerate(self.layers):
            if self.is_gru:
                self.h[depth] = gru(*weights, x, self.h[depth])
            else:
                self.h[depth], self.c[depth] = lstm(*weights, x, self.h[depth], self.c[depth])
            x = self.h[depth]
        return x


def regions(model, image):
    pooling, found = model.pooling, []
    pairs = list(zip(image.encoded["features"].float(), image.encoded["boxes"], strict=True))
    if model.config.whole_image:
        pairs = [max(pairs, key=lambda pair: (pair[1][2] - pair[1][0]) * (pair[1][3] - pair[1][1]))]
    for features, box in pairs:
        region = (features - pooling.mean) / pooling.std
        if model.config.region_positions:
            region = torch.cat([region, linear(pooling.position[0], 16 * (box - 0.5)).relu()])
        found.append(region)
    return found


def pooled(model, image):
    return torch.stack([linear(model.pooling.projection, r) for r in regions(model, image)]).amax(dim=0)


def first_rnn(model, module, image):
    rnn = Rnn(module)
    if model.config.stars:
        rnn.h = [model.stars.embedding.weight[image.stars - 1] for _ in rnn.h]
    return rnn


def topics_and_stops(model, image, count):
    net, vector = model.sentence_rnn, pooled(model, image)
    rnn = first_rnn(model, net.rnn, image)
    if model.config.latent:
        z = Images.stack([image], torch.device("cpu")).normal(model.latent.size)[0]
        rnn.feed(linear(model.latent.decoder, z))
    states = [rnn.feed(vector) for _ in range(count)]
    topics = [linear(net.topic[2], linear(net.topic[0], h).relu()) for h in states]
    return topics, [torch.sigmoid(linear(net.stop, h))[0] for h in states]


def first_input(model, topics, index, previous_state):
    config, topic = model.config.coupling, topics[index]
    if config is None:
        return linear(model.topic_projection, topic)
    whole = coherence = torch.zeros_like(topic)
    if config.global_topic:
        whole = sum(t.norm() / sum(u.norm() for u in topics) * t for t in topics)
    if config.coherence and index:
        coherence = selu(linear(model.coherence[2], selu(linear(model.coherence[0], previous_state))))
    mixed = (config.alpha * topic + config.beta * coherence) / (config.alpha + config.beta)
    gate = model.coupling.gate
    return gru(gate.weight_ih, gate.weight_hh, gate.bias_ih, gate.bias_hh, mixed, whole)


class Words:
    def __init__(self, model, image, topic, rnn):
        self.model, self.image, self.rnn = model, image, rnn
        if model.config.topic_every_word and model.config.topic_scale:
            topic = model.config.topic_scale * topic / (topic.square().mean() + 1e-6).sqrt()
        self.extra = topic * model.config.topic_every_word
        self.rnn.feed(topic)

    def feed(self, word):
        self.state = self.rnn.feed(self.model.word_rnn.embedding.weight[word] + self.extra)

    def log_probabilities(self):
        state, attention = self.state, self.model.attention
        if attention:
            values = torch.stack([linear(attention.value, r) for r in regions(self.model, self.image)])
            shares = (values @ linear(attention.query, state) / len(state) ** 0.5).softmax(dim=0)
            state = state + linear(attention.gate, state).sigmoid() * (shares @ values)
        return linear(self.model.word_rnn.output, state).log_softmax(dim=0)


def start(model, image, topics, index, before):
    """The word RNN at the start of a sentence. A flat model's goes on from the sentence before."""
    if not model.config.flat:
        topic = first_input(model, topics, index, before and before.state)
        words = Words(model, image, topic, Rnn(model.word_rnn.rnn))
    elif index == 0:
        topic = linear(model.topic_projection, pooled(model, image))
        words = Words(model, image, topic, first_rnn(model, model.word_rnn.rnn, image))
    else:
        words = before
    words.feed(START)
    return words


def losses(model, image, paragraph, max_sentences=None, max_words=None):
    kept = paragraph[:max_sentences]
    topics, stops = ([], []) if model.config.flat else topics_and_stops(model, image, len(kept))
    stop_loss = torch.zeros(()) - sum(
        (p if i == len(paragraph) else 1 - p).log() for i, p in enumerate(stops, 1)
    )
    word_loss, sentence = 0, None
    for index, words in enumerate(kept + [[]] * (model.config.flat and kept == paragraph)):
        sentence = start(model, image, topics, index, sentence)
        for word in words[:max_words]:
            word_loss = word_loss - sentence.log_probabilities()[word]
            sentence.feed(word)
        if words[:max_words] == words:
            word_loss = word_loss - sentence.log_probabilities()[END]
    return stop_loss, word_loss


@torch.no_grad()
def decode(model, image, config):
    topics, stops = ([], []) if model.config.flat else topics_and_stops(model, image, config.max_sentences)
    count = next((i for i, p in enumerate(stops, 1) if p > config.stop_threshold), config.max_sentences)
    paragraph, history, sentence = [], [END], None
    for index in range(count):
        sentence, words = start(model, image, topics[:count], index, sentence), []
        if model.config.flat and index and sentence.log_probabilities()[END].exp() > config.stop_threshold:
            break
        while len(words) < config.max_words:
            scores = sentence.log_probabilities()
            scores[[PAD, START, UNK] + [END] * (not words)] = -torch.inf
            ends = scores.argmax() == END
            for before, word in pairwise(history):
                if word != END:
                    scores[word] -= config.repeat_penalty * ((before == history[-1]) + (word >= 4 + 9))
            if config.repeat_penalty:
                scores[END] = torch.inf if ends else -torch.inf
            for a, b, c in zip(history, history[1:], history[2:], strict=False):
                if [a, b] == history[-2:] and c != END:
                    scores[c] -= config.trigram_penalty
            if (word := int(scores.argmax())) == END:
                break
            words.append(word)
            history.append(word)
            sentence.feed(word)
        history.append(END)
        paragraph.append(words)
    return paragraph
