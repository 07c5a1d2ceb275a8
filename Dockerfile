FROM python:3.14-slim

RUN useradd --create-home --uid 1000 site && install -d -o site -g site -m 700 /data
WORKDIR /src
COPY . .
ARG EXTRAS=""
RUN pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS}"

USER site
WORKDIR /data
ENV EMPATHY_HOME=/data HF_HOME=/data/models
ENTRYPOINT ["empathy-site"]
