# A box for an agent, with a browser and a virtual display. add.md says how to use it.
# tool-host is not in the image: `tool-host add` puts it in the home folder, which is a volume.
FROM debian:12-slim

RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    ca-certificates chromium curl fonts-noto-cjk fonts-noto-core git openbox procps python3 tini xauth xvfb \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -m 1777 /tmp/.X11-unix \
  && useradd --create-home --uid 1000 --shell /bin/bash box

# Chromium's own sandbox needs rights that a container lacks. The container takes its place.
RUN echo 'export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"' > /etc/chromium.d/container

USER box
WORKDIR /home/box
VOLUME /home/box
ENV DISPLAY=:0 LANG=C.UTF-8

# tini takes in the host and its jobs. A restart leaves the display's lock behind, and a rebuild the browser's.
ENTRYPOINT ["tini", "-g", "--"]
CMD ["sh", "-c", "rm -f /tmp/.X0-lock .config/chromium/Singleton*; exec xvfb-run -n 0 -f .Xauthority -s '-screen 0 1440x900x24' openbox"]
